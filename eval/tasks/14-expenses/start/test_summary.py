import unittest
from summary import summary


class SummaryTest(unittest.TestCase):
    def test_one_category(self):
        self.assertEqual(summary("food,1.50\nfood,2"), "food 3.50\ntotal 3.50")
