import { rank } from './rank.js'
import { words } from './words.js'

export const report = (text, n) =>
  rank(words(text))
    .slice(0, n)
    .map(([word, count]) => `${word}: ${count}`)
    .join('\n')
