import unittest
from versions import compare

PRERELEASES = ["0", "2", "11", "-1", "01a", "Z", "a", "a.1", "a.b", "a-b"]
ASCENDING = ["0.9.9", *(f"1.0.0-{each}" for each in PRERELEASES), "1.0.0", "1.0.2", "1.0.10", "10.0.0"]
INVALID = ["", "1.0", "1.0.0.0", "v1.0.0", "01.0.0", "1.0.0-", "1.0.0-01", "1.0.0-a..b", "1.0.0+", "1.0.0-a_b"]


class Hidden(unittest.TestCase):
    def test_order(self):
        for i, a in enumerate(ASCENDING):
            for j, b in enumerate(ASCENDING):
                self.assertEqual(compare(a, b), (i > j) - (i < j), (a, b))

    def test_build_is_ignored(self):
        self.assertEqual(compare("1.0.0+a-b.007", "1.0.0"), 0)
        self.assertEqual(compare("1.0.0-rc+1", "1.0.0-rc+2"), 0)

    def test_invalid(self):
        for text in [*INVALID, " 1.0.0", "1.0.0\n", "1.0.1\u0663"]:
            for pair in [(text, "2.0.0"), ("2.0.0", text), (text, text)]:
                with self.assertRaises(ValueError, msg=repr(pair)):
                    compare(*pair)
