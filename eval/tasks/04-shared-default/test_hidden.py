import unittest
from tags import add_tag


class Hidden(unittest.TestCase):
    def test_default(self):
        self.assertEqual([add_tag(tag) for tag in "xyz"], [["x"], ["y"], ["z"]])

    def test_given_list_is_unchanged(self):
        given = ["a", "b"]
        self.assertEqual(add_tag("c", given), ["a", "b", "c"])
        self.assertEqual(given, ["a", "b"])
