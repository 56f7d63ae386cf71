import unittest
from amounts import format_cents, parse_cents
from summary import summary
from totals import totals


class Hidden(unittest.TestCase):
    def test_amounts(self):
        self.assertEqual([parse_cents(text) for text in ["12", "12.5", "0.29", "19.99"]], [1200, 1250, 29, 1999])
        self.assertEqual(format_cents(705), "7.05")

    def test_bad_amounts(self):
        for text in ["-1", "+1", "1.234", "ten", ""]:
            with self.assertRaises(ValueError, msg=text):
                parse_cents(text)

    def test_totals(self):
        self.assertEqual(totals([("a", 1), ("b", 2), ("a", 3)]), {"a": 4, "b": 2})

    def test_summary(self):
        self.assertEqual(summary("travel,5\n\nfood,0.5\ntravel,1.05\n"), "food 0.50\ntravel 6.05\ntotal 6.55")

    def test_no_lines(self):
        self.assertEqual(summary(""), "total 0.00")
