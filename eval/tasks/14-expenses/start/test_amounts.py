import unittest
from amounts import parse_cents


class AmountsTest(unittest.TestCase):
    def test_parse(self):
        self.assertEqual(parse_cents("12.50"), 1250)
