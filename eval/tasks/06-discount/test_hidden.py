import unittest
from cart import total
from receipt import receipt

ITEMS = [("tea", 199), ("jam", 350)]


class Hidden(unittest.TestCase):
    def test_total_rounds_down(self):
        self.assertEqual(total(ITEMS, percent_off=25), 411)

    def test_total_without_discount(self):
        self.assertEqual(total(ITEMS), 549)

    def test_receipt_without_discount(self):
        self.assertEqual(receipt(ITEMS), "tea: 199\njam: 350\nTotal: 549")

    def test_receipt_with_discount(self):
        self.assertEqual(receipt(ITEMS, percent_off=50), "tea: 199\njam: 350\nDiscount: 50%\nTotal: 274")
