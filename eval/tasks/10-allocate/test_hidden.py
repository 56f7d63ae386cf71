import unittest
from money import allocate


class Hidden(unittest.TestCase):
    def test_largest_loss_wins(self):
        self.assertEqual(allocate(10, [4, 2, 1]), [6, 3, 1])
        self.assertEqual(allocate(10, [1, 2, 4]), [1, 3, 6])

    def test_ties_and_zero_weights(self):
        self.assertEqual(allocate(2, [0, 1, 1, 1]), [0, 1, 1, 0])
        self.assertEqual(allocate(2, [1, 1, 4]), [1, 0, 1])

    def test_negative_amount(self):
        self.assertEqual(allocate(-100, [1, 1, 1]), [-34, -33, -33])

    def test_large_amount(self):
        self.assertEqual(allocate(3 * 10**30 + 1, [1, 2]), [10**30, 2 * 10**30 + 1])

    def test_bad_weights(self):
        for weights in ([], [0, 0], [2, -1]):
            with self.assertRaises(ValueError):
                allocate(0, weights)
