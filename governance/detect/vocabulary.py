"""The words that say what a value is. JSON keys, form labels and cues in prose all use them.

A space in a label stands for any separator or none: `first name` is also `first_name`,
`firstName` and `FIRST-NAME`.
"""


def _labels(listing: str) -> tuple[str, ...]:
    return tuple(label.strip() for label in listing.split(","))


# Labels that hold whatever comes before them: `billing_phone`, `db_password`.
LABELS = {
    "PERSON": _labels("""
        first name, last name, middle name, full name, given name, family name, maiden name,
        legal name, real name, preferred name, nick name, surname, forename, card holder,
        account holder, name on card, emergency contact, vorname, nachname, familienname,
        geburtsname, prénom, prenom, nom de famille, nom complet, apellido, apellidos,
        nombre completo, cognome, sobrenome, nome completo, voornaam, achternaam, фамилия, фио,
        氏名, お名前, 名義, 名義人, 宛名, 担当者, 担当者名, 顧客名, フリガナ, ふりがな, 姓名,
        联系人, 聯絡人, 收件人, 收货人, 持卡人, 성명, 성함, 고객명, 예금주, 수취인, 환자명"""),
    "EMAIL_ADDRESS": _labels("""
        email, e mail, email address, mail address, email id, courriel, correo electrónico,
        メールアドレス, 邮箱, 电子邮件, 電子郵件, 信箱, 이메일, 이메일 주소"""),
    "PHONE_NUMBER": _labels("""
        phone, telephone, cell phone, mobile number, mobile no, cell number, contact number,
        contact no, fax, msisdn, whatsapp, landline, telefon, telefonnummer, rufnummer,
        handynummer, mobilnummer, téléphone, teléfono, telefono, telefone, telefoon,
        telefoonnummer, celular, cellulare, móvil, телефон, 電話, 携帯, 电话, 手机, 手機, 座机,
        传真, 傳真, 전화, 휴대폰, 핸드폰, 연락처, 팩스"""),
    "CREDIT_CARD": _labels("""
        credit card, debit card, card number, card no, card num, cc number, cc num, kreditkarte,
        kartennummer, kreditkartennummer, numéro de carte, número de tarjeta, номер карты,
        カード番号, 卡号, 卡號, 카드 번호"""),
    "IBAN_CODE": _labels("iban"),
    "IP_ADDRESS": _labels("ip address, ip addr, client ip, remote ip, remote addr, forwarded for"),
    "STREET_ADDRESS": _labels("""
        street, street address, street name, address line, house number, home address,
        billing address, shipping address, mailing address, postal address, delivery address,
        residential address, full address, formatted address, straße, strasse, anschrift,
        hausnummer, 住所, 現住所, お届け先, 送付先, 住址, 收货地址, 通讯地址, 배송지, 거주지"""),
    "POSTCODE": _labels("""
        zip code, post code, postal code, plz, postleitzahl, code postal, código postal,
        郵便番号, 邮编, 邮政编码, 郵遞區號, 우편 번호"""),
    "NATIONAL_ID": _labels("""
        ssn, social security, social number, social insurance, national id, national identity,
        national insurance, passport, driver license, drivers license, driver's license,
        driver licence, drivers licence, driver's licence, driving licence, driving license,
        license number, licence number, tax id, tax number, tax file number, taxpayer id, itin,
        id card, identity card, id number, identity number, identification number,
        government id, nhs number, aadhaar, cpf, curp, dni, nif, bsn, pesel, nric, hkid,
        personnummer, codice fiscale, steuer id, steuernummer, personalausweis, reisepass,
        führerschein, sécurité sociale, passeport, pasaporte, passaporto, passaporte, паспорт,
        снилс, マイナンバー, 個人番号, 旅券, パスポート, 免許証, 年金番号, 保険証, 在留カード,
        身份证, 身分證, 身份證, 证件号, 證件號, 护照, 護照, 驾驶证, 駕照, 社保号,
        주민 등록 번호, 주민 번호, 외국인 등록 번호, 여권, 운전 면허, 면허 번호"""),
    "SECRET": _labels("""
        password, passwd, passphrase, passcode, secret, api key, secret key, access key,
        access key id, private key, signing key, encryption key, master key, license key,
        account key, subscription key, app key, auth key, client key, access token,
        refresh token, id token, auth token, api token, bearer token, session token,
        secret token, security token, csrf token, private token, bot token, oauth token, jwt,
        authorization, cookie, jsessionid, phpsessid, session key, credential, credentials,
        passwort, kennwort, mot de passe, contraseña, senha, wachtwoord, пароль, パスワード,
        apiキー, シークレット,
        アクセストークン, 密码, 密碼, 口令, 密钥, 金鑰, 비밀 번호, 비번, 패스워드"""),
    "PIN": _labels("""
        pin code, pin number, cvv, cvc, otp, security code, verification code, one time code,
        暗証番号, 認証コード, セキュリティコード, 验证码, 驗證碼, 인증 번호"""),
    "DATE_OF_BIRTH": _labels("""
        dob, date of birth, birth date, birth day, geburtsdatum, geburtstag, date de naissance,
        fecha de nacimiento, data di nascita, data de nascimento, geboortedatum, дата рождения,
        生年月日, 誕生日, 出生日期, 出生年月, 生日, 생년월일, 생일"""),
    "USERNAME": _labels("""
        user name, user id, login name, login id, screen name, benutzername, nom d'utilisateur,
        nombre de usuario, логин, ユーザー名, ユーザ名, ユーザーid, ログインid, アカウント名,
        用户名, 用戶名, 用户id, 使用者名稱, 微信号, 아이디, 사용자명"""),
    "ACCOUNT_NUMBER": _labels("""
        account number, account no, account num, acct, bank account, routing number, sort code,
        customer id, account id, customer number, member number, member id, membership number,
        policy number, insurance number, medical record number, mrn, patient id, employee id,
        employee number, student id, loyalty number, frequent flyer, kontonummer, kundennummer,
        numéro de compte, número de cuenta, 口座, 会員番号, 顧客番号, 社員番号, お客様番号,
        账号, 帐号, 帳號, 银行账户, 会员号, 계좌, 회원 번호, 고객 번호, 사번"""),
}

# Labels that count only alone or after an owner: `address` and `customer_address`, but not
# `memory_address`.
BARE_LABELS = {
    "PERSON": _labels("fname, lname, 姓, 名前, 이름, имя"),
    "EMAIL_ADDRESS": _labels("mail, メール"),
    "PHONE_NUMBER": _labels("tel, mobile, 連絡先, 联系方式"),
    "IP_ADDRESS": _labels("ip"),
    "STREET_ADDRESS": _labels("address, addr, adresse, dirección, endereço, адрес, 地址, 주소"),
    "POSTCODE": _labels("zip"),
    "SECRET": _labels("pwd, pw"),
    "PIN": _labels("pin"),
    "USERNAME": _labels("login, uid"),
}

# Words that announce a value in prose, but say too little to count as a key.
PROSE_CUES = {
    "PHONE_NUMBER": _labels("""
        call me, call us, call him, call her, call them, call back, call at, call on,
        please call, text me, reach me, reach us, reached at, reached on, contact me,
        contact us, contact at, my number, dial, cell, desk, office, hotline, helpline, sms, ph,
        mob, handy, mobil, tél, tlf, тел, 拨打, 致电, 热线"""),
    "CREDIT_CARD": _labels("""
        card, cc, visa, mastercard, amex, maestro, karte, carte, tarjeta, cartão, カード,
        クレカ, 信用卡, 银行卡, 카드"""),
    "NATIONAL_ID": _labels("ein, tin, sin, license, licence, dl"),
    "SECRET": _labels("token, _token, _key, トークン, キー, 令牌, 토큰"),
    "DATE_OF_BIRTH": _labels("""
        born, d.o.b, geboren, geb, né le, née le, nacido, nacida, nato il, nata il, nascido,
        nascida, 生于, 生於, 出生"""),
    "USERNAME": _labels("user, handle, logged in as, 微信, アカウント"),
    "ACCOUNT_NUMBER": _labels("""
        account, a/c, routing, medical record, policy, employee, member, patient, konto, qq号,
        普通, 当座, 账户, 帳戶, 記号番号"""),
}

# These kinds have values of their own shape, and are reported under a wider type.
REPORTED_AS = {"POSTCODE": "STREET_ADDRESS", "PIN": "SECRET"}

# Whose `name` is a person's name.
PEOPLE = frozenset(
    _labels("""
        user, enduser, customer, client, passenger, contact, person, people, patient, employee,
        guest, member, author, owner, sender, recipient, receiver, holder, cardholder,
        applicant, candidate, student, teacher, doctor, physician, traveler, traveller,
        attendee, participant, buyer, seller, payer, payee, beneficiary, spouse, mother, father,
        guardian, manager, reviewer, assignee, reporter, requester, caller, subscriber, friend,
        committer, billing, shipping""")
)
# A word or a name under one of these alone is that person's, unlike `"shipping": "express"`.
PEOPLE_AS_KEYS = PEOPLE - {"billing", "shipping", "client", "contact", "holder", "candidate"}
# What someone goes by, when said of one of the people above: `user.handle`.
ALIASES = _labels("handle, nick, alias, display, display name, login, sub, slug, uuid, guid")
OWNERS = PEOPLE | {"my", "your", "home", "work", "primary", "secondary", "new", "old", "current"}

# Whose `address` is not a postal one.
MACHINES = frozenset(
    _labels("server, client, host, peer, local, remote, source, destination, socket, contract")
)

# Words after a label that leave its meaning alone: `phone_number`, `address_1`, `api_key_value`.
FILLERS = _labels("""
        number, numbers, no, num, nr, value, values, string, str, text, raw, plain, hash, list,
        line, confirm, confirmation, 番号, 号码, 號碼, 字號, 号, 號, 번호""")

# Words before a label that make the value a flag or a count: `has_password`, `num_emails`.
NOT_THE_VALUE = frozenset(
    _labels("""
        is, has, use, uses, show, hide, enable, disable, require, requires, allow, include,
        send, max, min, num, n, total, count, validate""")
)

# `GITHUB_TOKEN` is a secret, but language models, parsers and paged APIs have tokens too.
HARMLESS_TOKENS = frozenset(
    _labels("""
        next, page, prev, previous, continuation, pagination, sync, cancellation, first, last,
        per, start, end, stop, eos, bos, pad, unk, sep, cls, mask, special, input, output,
        prompt, completion, current, new, top, logprob, logprobs, content, to""")
)


def as_trigger(labels: tuple[str, ...], *, whole_words: bool) -> str:
    """Hyperscan syntax for any of these labels in any case style."""
    choices = []
    for label in labels:
        # Hyperscan is given bytes, so it ignores the case of ASCII letters only.
        spellings = [label] if label.isascii() else sorted({label, label.title(), label.upper()})
        for spelling in spellings:
            choice = spelling.replace(".", r"\.").replace(" ", "[ _-]?")
            if whole_words and spelling[0].isascii() and spelling[0] != "_":
                choice = rf"\b{choice}"
            if whole_words and spelling[-1].isascii():
                choice = rf"{choice}\b"
            choices.append(choice)
    return f"(?i:{'|'.join(choices)})"
