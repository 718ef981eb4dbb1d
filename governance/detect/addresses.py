"""Postal addresses with a fixed grammar. The name tagger finds the freer ones."""

from governance.detect.scanner import Pattern, found_as
from governance.detect.values import KOREAN_REGIONS

_HAN = "一-鿿々"
# Without spaces, a place name is told from the words before it by leaving these characters out.
_PLACE = rf"(?:(?![是在于於为為的到至往了我你他她们请寄送住址位或从離离])[{_HAN}])"

_PREFECTURES = (
    "北海道|東京都|京都府|大阪府|(?:青森|岩手|宮城|秋田|山形|福島|茨城|栃木|群馬|埼玉|千葉|神奈川|新潟"
    "|富山|石川|福井|山梨|長野|岐阜|静岡|愛知|三重|滋賀|兵庫|奈良|和歌山|鳥取|島根|岡山|広島|山口|徳島"
    "|香川|愛媛|高知|福岡|佐賀|長崎|熊本|大分|宮崎|鹿児島|沖縄)県"
)
_JAPAN = (
    rf"(?:(?:{_PREFECTURES})[{_HAN}ぁ-ヶ]{{1,8}}?|(?:{_PLACE}|ヶ){{1,6}}?)[市区町村郡]"
    rf"(?:(?![はをにでも])[{_HAN}ぁ-ヶー]){{0,20}} ?"
    r"(?:\d{1,4}条[東西南北]?)?"
    r"(?:(?:\d{1,2}|[一二三四五六七八九十]{1,2})丁目 ?\d{1,4}|\d{1,5}(?=-\d|番地|番\d))"
    r"(?:(?:-|番地?の?)\d{1,4}){0,3}+(?:番地?|号)?(?![\d年月日人%])"
    # A building, which ends with a room or a floor.
    rf"(?: ?(?![はをにでのへと])[{_HAN}ぁ-ヶーA-Za-z]{{0,20}}"
    rf"(?:[ァ-ヶー荘館棟]|[{_HAN}ぁ-ゖ](?= ?\d+(?:号室|階|F))|(?= ?\d+(?:号室|階|F)))"
    r" ?\d{1,4}(?:号室?|階|F)?(?![\d:-]))?"
)

_NUMERAL = r"(?:\d{1,5}|[一二三四五六七八九十]{1,3})"
_CHINESE_UNIT = (
    rf"[A-Z]?(?:{_NUMERAL}|(?<=[A-Z]))(?:号楼|号院|[号號楼樓层層室栋棟幢座]|单元)(?:之\d+)?"
)
_CHINESE_BUILDING = "大[厦廈楼樓]|中心|广场|廣場|小区|社區|公寓|花园|家园|酒店|商场|[楼馆苑院]"
_CHINA = (
    rf"(?:{_PLACE}{{1,8}}[省市区區县縣] ){{0,3}}"
    rf"{_PLACE}{{1,8}}(?:[省市区區县縣镇鎮路街巷村里]|大道|胡同){_PLACE}{{0,24}}?"
    r"(?:\d{1,3}[段巷弄]){0,3}\d{1,5}(?:[-之]\d{1,4})?[号號](?![线線])[院楼]?"
    rf"(?:{_PLACE}{{0,12}}?(?:\d+-)?{_CHINESE_UNIT}|{_PLACE}{{0,12}}(?:{_CHINESE_BUILDING})){{0,6}}"
    r"(?:(?<=[元楼层座])\d{3,4}(?!\d))?"
    # Directions by a landmark locate a place as well as its number does.
    r"(?:\((?:近[^()\n]{1,30}|[^()\n]{1,30}(?:对面|附近|旁|[侧边口内米东南西北]))\))?"
)

_KOREAN_REGION = (
    rf"(?:{KOREAN_REGIONS}|충청[남북]|전라[남북]|경상[남북])(?:특별자치|특별|광역)?[시도]?"
)
_DISTRICT = "[가-힣]{1,6}[시군구읍면] "
_KOREAN_BUILDING = "빌딩|아파트|타워|빌라|오피스텔|맨션|센터|청사|주택|프라자|플라자|상가"
_KOREA = (
    rf"(?<![가-힣])(?:(?:{_KOREAN_REGION} (?:{_DISTRICT}){{0,3}}|(?:{_DISTRICT}){{1,3}})"
    r"\d?[가-힣][가-힣\d]{0,10}(?:(?<!으)[로길동리]|(?<=\d)가)"
    r"|[가-힣]{1,8}(?:로 ?\d{1,4}번?길))"
    r"(?: ?\d{1,4}번?[가-힣]?길)? ?(?:산 ?)?\d{1,5}+(?:-\d{1,4})?(?:번지|번길)?"
    r"(?![년월일명개원만천억%시분세살대위회]|[.,]\d{3}\b)"
    r"(?:,? (?:[가-힣A-Za-z\d][가-힣A-Za-z\d]{1,14} ){0,2}(?:지하 ?)?[A-Z]?[\dA-Z]{1,4}[동층호]"
    rf"(?: ?[A-Z]?\d{{1,4}}[층호]){{0,2}}|,? [가-힣A-Za-z]{{1,12}}(?:{_KOREAN_BUILDING}))?"
    r"(?: ?\([가-힣\d]{1,8}[동가리](?:, ?[^()\n]{1,20})?\))?"  # the official form ends in brackets
)

_STREET_KINDS = (
    "Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|Drive|Dr|Court|Ct|Way|Place|Pl|Terrace"
    "|Parkway|Pkwy|Highway|Hwy|Circle|Crescent|Close|Square"
)
_UNIT = r"(?:Apt|Apartment|Suite|Ste|Unit|Flat)\.? #?\d{1,5}[A-Z]?\b"
_ENGLISH = (
    r"(?<![\w.,:-])\d{1,5}[A-Za-z]? (?:[NSEW]\.? )?"
    r"(?:(?:[A-Z][a-z']{1,20}|\d{1,3}(?:st|nd|rd|th)) ){1,3}"
    rf"(?:{_STREET_KINDS})\b(?: [NS][EW]\b)?(?:\.?,? {_UNIT})?"
)
_GERMAN_STREET_KINDS = r"[Ss]tra(?:ß|ss)e|[Ss]tr\.|[Gg]asse|[Aa]llee|weg|platz|straat|laan|gracht"
_GERMAN = (
    r"(?<![\wÄÖÜäöüß])[A-ZÄÖÜ][\wäöüß-]{2,30}?(?:(?<=er) )?"
    rf"(?:{_GERMAN_STREET_KINDS}) ?\d{{1,3}}[a-z]?\b(?:,? \d{{4,5}}(?= [A-ZÄÖÜ]))?"
)
_ROMANCE_STREET_KINDS = (
    "[Rr]ue|[Aa]venue|[Bb]oulevard|[Cc]hemin|[Ii]mpasse|[Cc]alle|[Aa]venida|Avda\\.|Paseo|Plaza|Via"
    "|Viale|Corso|Piazza|Rua|Travessa"
)
_ROMANCE_STREET = (
    rf"\b(?:{_ROMANCE_STREET_KINDS})"
    r"(?: (?:(?:d[aeiou]s?|del(?:l[aeo])?|l[ae]s?|los) |[dl]'){0,2}[A-ZÀ-Þ][\wà-ÿ-]{1,24}){1,4}"
)
_ROMANCE = (
    rf"(?:\b\d{{1,4}}(?: bis)?,? (?=[a-z]|Rue){_ROMANCE_STREET}"
    rf"|{_ROMANCE_STREET},? (?:n[º°.] ?)?\d{{1,4}}\b(?![.:]\d))(?:,? \d{{5}}(?= [A-ZÀ-Þ]))?"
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
    Pattern(rf"\b(?:{_ROMANCE_STREET_KINDS}) ", _ROMANCE, _ADDRESS, reach=22),
    Pattern(
        r"(?:Apt|Apartment|Suite|Box)\.? #?\d",
        r"\b(?:(?:Apt\.?|Apartment|Suite) #?\d{1,5}[A-Z]?"
        r"|(?:P\.? ?O\.?|PSC \d+,|Unit \d+) Box \d+)\b",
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
