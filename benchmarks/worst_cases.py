"""Times the patterns on text that is worst for each, and fails if time grows faster than the text.

python benchmarks/worst_cases.py
"""

import sys
import time

from governance import Detector

WORST_CASES = [
    "4", "4111 ", "1.", "0123 ", "+1 2", "a@", "a@a.", "@ab ", "QUJD", "eyJa.", "sk-", "password=",
    'password="', "password:[1", "password:aaa(", "password is ", '{"name":"a",', "Name: Aa ",
    "phone 1234567,", "ssn A", "key-a1B2", "://a:b", "-----BEGIN PRIVATE " + "KEY-----", "\\",
    "%25", "\u200b", "市1-1", "市1号", "로1", "1 Aa St ", "aaaa:", "DE11 1111 ", "密码a", "|phone|",
]  # fmt: skip


def seconds(detector, unit, length):
    text = unit * (length // len(unit))
    times = []
    for _ in range(3):
        started = time.process_time()
        if detector.find_identifiers([text]) == [None]:
            sys.exit(f"a detector failed on {unit!a}")
        times.append(time.process_time() - started)
    return max(min(times), 0.001)


def main():
    detector = Detector()
    growth = {u: seconds(detector, u, 40_000) / seconds(detector, u, 5_000) for u in WORST_CASES}
    worst = max(growth, key=growth.get)
    print(f"Eight times the text takes at most {growth[worst]:.1f} times as long, for {worst!a}.")
    sys.exit(growth[worst] > 24)  # it would be 64 if time were quadratic


if __name__ == "__main__":
    main()
