import unittest
from leap import is_leap


class LeapTest(unittest.TestCase):
    def test_2024(self):
        self.assertTrue(is_leap(2024))

    def test_1900(self):
        self.assertFalse(is_leap(1900))
