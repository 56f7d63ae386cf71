import unittest
from totals import totals


class TotalsTest(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(totals([("food", 1), ("food", 2)]), {"food": 3})
