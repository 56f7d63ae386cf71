/** Everyday English words that a question and its answer often swap for each other. */
import { grammarFor } from './languages.js'
import { tokensOf } from './terms.js'

const { stem, isStopWord } = grammarFor('en')

const GROUPS = [
  'start begin found create establish originate',
  'make create build produce',
  'author write creator',
  'end finish stop terminate expire eol',
  'prevent stop avoid block',
  'remove delete erase wipe uninstall drop',
  'change modify alter edit adjust',
  'show display list print view',
  'keep store save hold',
  'fix repair correct recover',
  'undo revert restore reverse',
  'check verify test validate',
  'choose pick select decide',
  'allow permit',
  'run execute',
  'buy purchase',
  'cost price charge fee',
  'pay salary wage',
  'revenue sales turnover',
  'staff employee worker',
  'company firm organization vendor',
  'big large',
  'biggest largest maximum limit',
  'smallest minimum',
  'fast quick',
  'error mistake bug fault',
  'folder directory',
  'program tool command utility',
  'drive disk',
  'memory ram',
  'skip omit ignore',
  'reason purpose',
  'name called',
].map((group) => group.split(' ').map((word) => ({ word, root: stem(word) })))

/** A source may abbreviate three words of the question, as `eol` does "end of life". */
function abbreviationsWith(word: string, question: string): string[] {
  const words = tokensOf(question)
  return words.flatMap((_, index) => {
    const phrase = words.slice(index, index + 3)
    return phrase[1] === 'of' &&
      phrase.length === 3 &&
      phrase.includes(word) &&
      phrase.filter(isStopWord).length === 1 &&
      question.includes(phrase.join(' '))
      ? [phrase.map(([initial]) => initial).join('')]
      : []
  })
}

export function otherWordsFor(word: string, question: string): string[] {
  const root = stem(word)
  const synonyms = GROUPS.filter((group) => group.some((other) => other.root === root)).flat()
  return [
    ...new Set([
      ...synonyms.flatMap((other) => (other.root === root ? [] : other.word)),
      ...abbreviationsWith(word, question),
    ]),
  ]
}
