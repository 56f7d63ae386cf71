import unittest
from versions import compare


class CompareTest(unittest.TestCase):
    def test_numbers(self):
        self.assertEqual(compare("1.10.0", "1.9.0"), 1)

    def test_prerelease(self):
        self.assertEqual(compare("1.0.0-beta", "1.0.0"), -1)
