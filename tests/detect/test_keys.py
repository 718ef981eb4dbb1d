import pytest
from marked import assert_finds

from governance.detect.keys import type_of_key

KEYS = {
    "PERSON": "first_name lastName FULL-NAME customer_name user.name name.first 氏名 姓名 이름",
    "EMAIL_ADDRESS": "email user.email contactEmails emailAddress メールアドレス",
    "PHONE_NUMBER": "phone phone_number billingPhone tel mobile 電話番号 手机号码",
    "CREDIT_CARD": "card_number creditCard card.number",
    "IP_ADDRESS": "ip client_ip X-Forwarded-For",
    "STREET_ADDRESS": "address address1 addressLine2 shipping_address zip postalCode 住所",
    "NATIONAL_ID": "ssn passport_no taxId 身份证号",
    "SECRET": "password PGPASSWORD db_pass api_key X-API-Key Authorization refresh_token token cvv "
    "GITHUB_TOKEN http.request.header.cookie client_secret AWS_SECRET_ACCESS_KEY 密码 수정비밀번호",
    "DATE_OF_BIRTH": "dob dateOfBirth birthday 生年月日",
    "USERNAME": "user_id userId username enduser.user_id user.id",
    "ACCOUNT_NUMBER": "account_number routingNumber",
    None: "max_tokens token_count tokens llm.token_count.prompt next_page_token eos_token name id "
    "tool_name file_name tool.name ip_version email_verified has_password password_length key "
    "mac_address server.address user_agent user_query zip_file is_mobile num_emails . 123 "
    "gen_ai.usage.input_tokens gen_ai.token.type time_to_first_token",
}


@pytest.mark.parametrize(("key", "type"), [(k, type) for type in KEYS for k in KEYS[type].split()])
def test_type_of_key(key: str, type: str | None) -> None:
    assert type_of_key(key) == type


@pytest.mark.parametrize(
    ("parent", "key", "type"),
    [
        ("passengers", "name", "PERSON"),
        ("customerInfo", "name", "PERSON"),
        ("name", "last", "PERSON"),
        ("user", "id", "USERNAME"),
        ("passport", "number", "NATIONAL_ID"),
        ("function", "name", None),
        ("top_logprobs", "token", None),
        ("address", "country", None),
        ("user", "", None),
    ],
)
def test_the_parent_decides_for_a_vague_key(parent: str, key: str, type: str | None) -> None:
    assert type_of_key(key, parent) == type


DATA = [
    '{"first_name": "«PERSON Li»", "seat": "4A", "zip": «STREET_ADDRESS 19031»}',
    "User(first_name='«PERSON Li»', last_name=\"«PERSON O'Hara»\", age=3)",
    "{'dob': '«DATE_OF_BIRTH 1990-04-05»', 'last_name': '«PERSON Bro»",
    '"{\\"last_name\\": \\"«PERSON \\u674e»\\", \\"n\\": 1}"',
    '{"passengers": [{"name": "«PERSON Mo»"}, {"seat": 1, "name": "«PERSON Al»"}], "name": "x"}',
    '{"password": {"old": "«SECRET a b»", "new": ["«SECRET c»"]}, "region": "eu"}',
    '{"password": "«SECRET correct horse battery»"}',
    '{"password": "«SECRET ab\\"cd»", "n": 1}',
    '{"phones": ["«PHONE_NUMBER 55501»", "«PHONE_NUMBER 55502»"]}',
    "Name: «PERSON Ana de la Cruz»\nDOB: «DATE_OF_BIRTH 4/5/1990»",
    "- **Full name:** «PERSON Wen Li» Email: none",
    "| Last name | «PERSON Brown» |",
    "<FirstName>«PERSON Li»</FirstName><Password>«SECRET tulip»</Password>",
    "Address: «STREET_ADDRESS 7 rue Cler, Paris». Thanks",
    "db:\n  username: «USERNAME mkovac»\n  password: «SECRET tulip»\n  port: 5432",
    "export DB_PASSWORD=«SECRET tulip» && run",
    "password = «SECRET Fern#2041»",
    'config["api_key"] = "«SECRET abc123»"',
    "Server=db;Uid=«USERNAME mkovac»;Pwd=«SECRET tu1ip»;Port=1",
    "/login?username=«USERNAME mkovac»&password=«SECRET a%20b%26c1»&first_name=«PERSON Li»",
    'level=warn user=«USERNAME mkovac» {"user": "«USERNAME ida»"}',
    "include pwd=«SECRET tulip» now, check admin password: «SECRET fern»",
    '[{"key": "password", "value": "«SECRET tulip»"}, {"key": "seat", "value": "4A"}]',
    "- name: DB_PASSWORD\n  value: «SECRET tulip»",
    "<td>Last name</td><td>«PERSON Li»</td> <b>Username:</b> «USERNAME mkovac»<br>",
    "Password:\n  «SECRET tulip»\nUsername:\nRole: none",
    '{"full_name": "«PERSON An Thi Tran»", "last_name": "«PERSON No»"}',
    "password     = «SECRET Fern#2041»",
    "Cookie: «SECRET sid=ab12; theme=dark»\nHost: example.com",
    "氏名：«PERSON 山田 太郎» 性別：男",
    "姓名:«PERSON 张三»，密码：«SECRET lotus»，",
    "성명: «PERSON 김하늘» (서명)",
    "| Seat | Last name | DOB |\n|:--|---|---|\n| 4A | **«PERSON Li»** | «DATE_OF_BIRTH 4/5/90» |\n"
    "| 4B | - | «DATE_OF_BIRTH 1991-01-02» |\n\nThat | is | all | for | now",
    'seat,full_name,password\r\n4A,"«PERSON Li, Mo»",«SECRET tulip»\r\n4B,,«SECRET fern»\r\ndone',
    "Rows:\nseat\tdob\n4A\t«DATE_OF_BIRTH 1990-04-05»",
]
CODE = [
    "password = get_password()",
    "connect(user_id=user_id, password=args.password, api_key=key)",
    "def f(first_name: str, password: Optional[str] = None): ...",
    "login(username: string, password: string): void",
    "self.first_name = first_name\nself.token = tokens[0]",
    'if password == "": pass',
    'password = input("Password: ")',
    '{"password": {"type": "string", "description": "Account password"}}',
    '{"first_name": "The first name of the user", "email": "string"}',
    'api_key = "<YOUR_API_KEY>"\nAPI_KEY=your-api-key-here\npassword: ${DB_PASSWORD}',
    '{"name": "get_weather", "token": "Hello", "max_tokens": 100, "password": null}',
    '{"role": "user", "user": "what time is it"}\nUser: hello',
    "$password = $_POST['password']; fname = 'out_1.txt'; ftp://<user>:<password>@<host>",
    "if not password:\n    return\n<th>Password</th><th>Age</th>",
    "Password: must be at least eight characters",
    "Name: price, dtype: float64\nProduct Name: Desk Lamp",
    '"address": "0x7ffd5e8c", address: localhost:8080',
    "| First name | Age |\n|---|---|",
    "| Name | Address | Token |\n|---|---|---|\n| main | 0x7ffd5e8c | the |",
    "def f(\n    first_name, last_name,\n    age, size,\n)",
]


@pytest.mark.parametrize("marked", DATA + CODE, ids=ascii)
def test_keys_in_plain_text(marked: str) -> None:
    assert_finds(marked)
