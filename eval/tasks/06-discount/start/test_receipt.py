import unittest
from receipt import receipt


class ReceiptTest(unittest.TestCase):
    def test_discount(self):
        self.assertEqual(receipt([("tea", 200)], 10), "tea: 200\nDiscount: 10%\nTotal: 180")
