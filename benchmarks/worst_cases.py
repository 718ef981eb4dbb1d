"""Scrubs the texts that are worst for each detector, and fails if time grows faster than the text.

python benchmarks/worst_cases.py
"""

import sys
import time

from governance import Sanitizer

WORST_CASES = [
    "4", "4111 ", "1.", "0123 ", "+1 2", "a@", "a@a.", "@ab ", "QUJD", "eyJa.", "sk-", "password=",
    'password="', "password:[1", "password:aaa(", "password is ", '{"name":"a",', "Name: Aa ",
    "phone 1234567,", "ssn A", "key-a1B2", "://a:b", "-----BEGIN PRIVATE " + "KEY-----", "\\",
    "%25", "\u200b", "市1-1", "市1号", "로1", "1 Aa St ", "aaaa:", "DE11 1111 ", "密码a", "|phone|",
    "001 ", 'token:["a",', "born ", "王", "Aa, A., ", "AAAA, John A. ", "data:;base64,",
    "dob,a\n", "a|dob|\n|--|\n", "dob,a",
]  # fmt: skip


def seconds(sanitizer, unit, length):
    """The better of two tries, on texts that differ so that nothing is remembered."""
    times = []
    for extra in range(2):
        text = unit * (length // len(unit.encode()) + extra)
        started = time.process_time()
        sanitizer.record({"trace_id": "t", "prompt": text})
        times.append(time.process_time() - started)
    return max(min(times), 0.002)


def main():
    sanitizer = Sanitizer(role="analyst")
    long = {unit: seconds(sanitizer, unit, 40_000) for unit in WORST_CASES}
    growth = {unit: long[unit] / seconds(sanitizer, unit, 5_000) for unit in WORST_CASES}
    steepest, slowest = max(growth, key=growth.get), max(long, key=long.get)
    print(f"8 times the text takes at most {growth[steepest]:.1f} times as long, for {steepest!a}.")
    print(f"The slowest, {slowest!a}, takes {long[slowest] * 25:.0f} s per MB.")
    print(f"10 MB of it are refused in {seconds(sanitizer, slowest, 10**7):.0f} s.")
    sys.exit(growth[steepest] > 24)  # it would be 64 if time were quadratic


if __name__ == "__main__":
    main()
