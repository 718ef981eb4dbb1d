"""Postal addresses with a fixed grammar. The name tagger finds the freer ones."""

from governance.detect.scanner import Pattern, found_as

_HAN = "一-鿿々"
_PREFECTURES = (
    "北海道|東京都|京都府|大阪府|(?:青森|岩手|宮城|秋田|山形|福島|茨城|栃木|群馬|埼玉|千葉|神奈川|新潟"
    "|富山|石川|福井|山梨|長野|岐阜|静岡|愛知|三重|滋賀|兵庫|奈良|和歌山|鳥取|島根|岡山|広島|山口|徳島"
    "|香川|愛媛|高知|福岡|佐賀|長崎|熊本|大分|宮崎|鹿児島|沖縄)県"
)
_JAPAN = (
    rf"(?:(?:{_PREFECTURES})[{_HAN}ぁ-ヶ]{{1,8}}?|[{_HAN}ヶ]{{1,6}}?)[市区町村郡]"
    rf"(?:(?![はをにでも])[{_HAN}ぁ-ヶー]){{0,20}} ?"
    r"(?:\d{1,4}条[東西南北]?)?"
    r"(?:(?:\d{1,2}|[一二三四五六七八九十]{1,2})丁目 ?\d{1,4}|\d{1,5}(?=-\d|番地|番\d))"
    r"(?:(?:-|番地?の?)\d{1,4}){0,3}(?:番地?|号)?(?![\d年月日人%])"
    # A building, which ends with a room or a floor.
    rf"(?: ?[{_HAN}ぁ-ヶーA-Za-z]{{0,20}}(?:ビル|[ァ-ヶー荘館棟]|[{_HAN}ぁ-ゖ](?= ?\d+(?:号室|階|F)))"
    r" ?\d{1,4}(?:号室?|階|F)?(?![\d:-]))?"
)

# Chinese has no spaces, so a place name is told from the words before it by leaving these out.
_PLACE = rf"(?:(?![是在于於为為的到至往了我你他她们请寄送住址位和或从離离])[{_HAN}])"
_NUMERAL = r"(?:\d{1,5}|[一二三四五六七八九十]{1,3})"
_CHINA = (
    rf"{_PLACE}{{1,8}}(?:省|市|区|區|县|縣|镇|鎮|路|街|道|巷|胡同|村)[{_HAN}]{{0,24}}?"
    rf"(?:\d{{1,3}}[段巷弄]){{0,3}}[甲乙丙]?\d{{1,5}}(?:[-之]\d{{1,4}})?[号號](?![线線])院?"
    rf"(?:{_PLACE}{{0,12}}?[A-Z]?(?:{_NUMERAL}|(?<=[A-Z]))(?:号楼|号院|[号號楼樓层層室栋棟幢座]|单元)"
    r"(?:之\d{1,3})?){0,5}(?:(?<=[元楼层座])\d{3,4}(?!\d))?"
)

_REGIONS = (
    "(?:서울|부산|대구|인천|광주|대전|울산|세종|경기|강원|충청[남북]|충[남북]|전라[남북]|전[남북]"
    "|경상[남북]|경[남북]|제주)(?:특별자치|특별|광역)?[시도]?"
)
_DISTRICT = "[가-힣]{1,6}[시군구읍면] "
_KOREA = (
    rf"(?<![가-힣])(?:(?:{_REGIONS} (?:{_DISTRICT}){{0,3}}|(?:{_DISTRICT}){{1,3}})"
    r"[가-힣][가-힣\d]{0,10}(?<!으)(?:로|길|동|리|가)|[가-힣]{1,8}(?:대로|로 ?\d{1,4}번?길))"
    r"(?: ?\d{1,4}번?[가-힣]?길)? ?(?:산 ?)?\d{1,5}+(?:-\d{1,4})?(?:번지)?(?![년월일명개원만천억%시분세살대]|[.,]\d{3}\b)"
    r"(?:,? (?:[가-힣A-Za-z][가-힣A-Za-z\d]{1,14} ){0,2}(?:지하 ?)?[A-Z]?[\dA-Z]{1,4}[동층호]"
    r"(?: ?[A-Z]?\d{1,4}[층호]){0,2})?"
)

_STREET_KINDS = (
    "Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|Drive|Dr|Court|Ct|Way|Place|Pl|Terrace"
    "|Parkway|Pkwy|Highway|Hwy|Circle|Crescent|Close|Square"
)
_UNIT = r"(?:Apt|Apartment|Suite|Ste|Unit|Flat)\.? #?\d{1,5}[A-Z]?\b"
_ENGLISH = (
    r"(?<![\w.,:-])\d{1,5}[A-Za-z]? (?:[NSEW]\.? )?(?:(?:[A-Z][a-z']{1,20}|\d{1,3}(?:st|nd|rd|th)) ){1,3}"
    rf"(?:{_STREET_KINDS})\b(?: [NS][EW]\b)?(?:\.?,? {_UNIT})?"
)
_GERMAN_STREET_KINDS = r"[Ss]tra(?:ß|ss)e|[Ss]tr\.|[Gg]asse|[Aa]llee|weg|platz|straat|laan|gracht"
_GERMAN = (
    r"(?<![\wÄÖÜäöüß])[A-ZÄÖÜ][\wäöüß-]{2,30}?(?:(?<=er) )?"
    rf"(?:{_GERMAN_STREET_KINDS}) ?\d{{1,3}}[a-z]?\b(?:,? \d{{4,5}}(?= [A-ZÄÖÜ]))?"
)
_STATES = (
    "A[AEKLPRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|P[AR]|RI"
    "|S[CD]|T[NX]|UT|V[AT]|W[AIVY]"
)

_ADDRESS = found_as("STREET_ADDRESS")

PATTERNS = [
    Pattern("〒", r"〒 ?\d{3}-?\d{4}", _ADDRESS, reach=1),
    Pattern(r"丁目|\d番|[\x80-\xbf] ?\d{1,5}-\d", _JAPAN, _ADDRESS, reach=44),
    Pattern(r"\d(?:号|號)", _CHINA, _ADDRESS, reach=44),
    Pattern(r"(?:로|길|동|리|가) ?\d", _KOREA, _ADDRESS, reach=40),
    Pattern(rf"[a-z] (?:{_STREET_KINDS})\b", _ENGLISH, _ADDRESS, reach=60),
    Pattern(rf"(?:{_GERMAN_STREET_KINDS}) ?\d", _GERMAN, _ADDRESS, reach=42),
    Pattern(
        r"(?:Apt|Apartment|Suite|Box)\.? #?\d",
        r"\b(?:(?:Apt\.?|Apartment|Suite) #?\d{1,5}[A-Z]?|(?:P\.? ?O\.?|PSC \d+,|Unit \d+) Box \d+)\b",
        _ADDRESS,
        reach=20,
    ),
    Pattern(  # the ZIP code after a town and a state
        r"[A-Z]{2},? \d{5}",
        rf"(?:[a-z],|[ADF]PO) (?:{_STATES}),? (?P<value>\d{{5}}(?:-\d{{4}})?)\b",
        _ADDRESS,
        reach=14,
    ),
    Pattern(  # British and Canadian postcodes
        r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z][A-Z\d]\b",
        r"(?<=[a-zA-Z,] )(?:[A-PR-UWYZ][A-HK-Y]?\d[A-Z\d]? \d(?![GT]B)[ABD-HJLNP-UW-Z]{2}"
        r"|[A-Z]\d[A-Z] \d[A-Z]\d)\b",
        _ADDRESS,
        reach=8,
    ),
]
