import assert from 'node:assert/strict'
import { test } from 'node:test'
import { isAdmin } from './access.js'
import { greet } from './greet.js'
import * as users from './users.js'

test('the old name is gone', () => assert.equal(users.getUsr, undefined))
test('findUser', () => assert.deepEqual([users.findUser(2).name, users.findUser(3)], ['Ben', undefined]))
test('greet', () => assert.deepEqual([1, 3].map(greet), ['Hello, Ada', 'Hello, stranger']))
test('isAdmin', () => assert.deepEqual([1, 2, 3].map(isAdmin), [true, false, false]))
