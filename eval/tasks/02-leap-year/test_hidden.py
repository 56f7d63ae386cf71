import unittest
from leap import is_leap


class Hidden(unittest.TestCase):
    def test_ordinary_years(self):
        self.assertEqual([year for year in range(2019, 2026) if is_leap(year)], [2020, 2024])

    def test_centuries(self):
        self.assertEqual([year for year in range(1600, 2500, 100) if is_leap(year)], [1600, 2000, 2400])
