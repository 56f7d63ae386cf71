import unittest
from tags import add_tag


class TagsTest(unittest.TestCase):
    def test_calls_share_nothing(self):
        add_tag("a")
        self.assertEqual(add_tag("b"), ["b"])
