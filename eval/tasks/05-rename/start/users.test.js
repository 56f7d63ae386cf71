import assert from 'node:assert/strict'
import { test } from 'node:test'
import { greet } from './greet.js'
import { findUser } from './users.js'

test('finds a user', () => assert.equal(findUser(1).name, 'Ada'))
test('greets a user', () => assert.equal(greet(2), 'Hello, Ben'))
