import assert from 'node:assert/strict'
import { test } from 'node:test'
import { rank } from './rank.js'
import { report } from './report.js'
import { words } from './words.js'

test('only letters make words', () => assert.deepEqual(words("It's 4x_Y"), ['it', 's', 'x', 'y']))
test('no words', () => assert.deepEqual([words('12!'), rank([]), report('', 3)], [[], [], '']))
test('ties', () => assert.deepEqual(rank(['c', 'b', 'a', 'c']).flat(), ['c', 2, 'a', 1, 'b', 1]))
test('any word', () => assert.deepEqual(rank(['constructor']), [['constructor', 1]]))
test('lines', () => assert.equal(report('b A c a B b', 2), 'b: 3\na: 2'))
test('fewer words than asked for', () => assert.equal(report('go', 5), 'go: 1'))
