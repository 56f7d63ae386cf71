import unittest
from money import allocate


class AllocateTest(unittest.TestCase):
    def test_thirds(self):
        self.assertEqual(allocate(100, [1, 1, 1]), [34, 33, 33])
