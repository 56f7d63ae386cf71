import unittest
from intervals import merge


class Hidden(unittest.TestCase):
    def test_nested(self):
        self.assertEqual(merge([(1, 10), (2, 3), (4, 5)]), [(1, 10)])

    def test_any_order(self):
        self.assertEqual(merge([(8, 9), (3, 5), (1, 4), (5, 6)]), [(1, 6), (8, 9)])

    def test_argument_is_unchanged(self):
        given = [(5, 6), (1, 2)]
        merge(given)
        self.assertEqual(given, [(5, 6), (1, 2)])
