/** Whether the names in a claim are in its evidence. */
import { grammarOf } from '../evidence/languages.js'
import { fold, tokensOf } from '../evidence/terms.js'
import { detectLanguage } from '../language.js'
import { vocabularies } from './units.js'

const WORD = String.raw`\p{Lu}[\p{L}\p{M}\d]*(?:[-'’&.][\p{L}\d]+)*`
const NAME = new RegExp(
  String.raw`(?<![\p{L}\p{N}_])${WORD}(?: (?:(?:of|the|de|von|van|of the) )?${WORD})*`,
  'gu',
)
const STARTS_A_SENTENCE = /(?:^|[.!?:—;|]\s+|\n)["“'‘(]*$/
/** Such as `asyncio.run`, `max_size` or `iPhone`. */
const IDENTIFIER = /(?<![\p{L}\p{N}_.])[a-z]+(?:(?:[._](?=[a-z]{2})|(?=[A-Z]))[A-Za-z\d]+)+/gu
/** Words with this much in common are forms of one name, as Norway and Norwegian are. */
const MIN_SHARED_LETTERS = 4
/** Each name of a claim is compared with each word of its evidence. */
const MAX_NAMES = 200
const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
)

const initialsOf = (name: string): string => fold(name.match(/\p{Lu}/gu)?.join('') ?? '')
const startsASentence = (text: string, index: number) =>
  STARTS_A_SENTENCE.test(text.slice(Math.max(0, index - 6), index))
const isPlainWord = (name: string): boolean => /^\p{Lu}[\p{Ll}-]*(?:['’]s)?$/u.test(name)

function isFormOf(part: string, word: string): boolean {
  if (part === word) return true
  const shared = Array.from(part).findIndex((letter, index) => letter !== word[index])
  const length = shared === -1 ? part.length : shared
  const isLongEnough = length >= MIN_SHARED_LETTERS && length >= Math.min(part.length, word.length) - 2
  return isLongEnough || (part.length > MIN_SHARED_LETTERS && word.includes(part))
}

/** A month's name, from its abbreviation or from a date in digits. */
function monthsIn(evidence: string, words: string[]): string[] {
  const dates = evidence.matchAll(/\b\d{4}[-/年](\d\d?)\b|\b(\d\d?)[./-](\d\d?)[./-]\d{2,4}\b/g)
  const numbers = Array.from(dates).flatMap(([, ...parts]) => parts.map(Number))
  return MONTHS.filter(
    (month, index) =>
      numbers.includes(index + 1) || words.some((word) => word.length > 2 && month.startsWith(word)),
  )
}

/**
 * Any word has a capital at the start of a sentence. It is taken for a name only if it stands where the evidence
 * has one: before the same word, as in "Birch raised" for "Alder raised".
 */
function replacesAName(following: string, evidence: string): boolean {
  const [next] = tokensOf(following)
  const names = Array.from(evidence.matchAll(NAME))
  const isCertain = ({ 0: name, index }: RegExpExecArray) =>
    !isPlainWord(name) || !startsASentence(evidence, index)
  const certain = new Set(names.filter(isCertain).flatMap(([name]) => name.split(' ')))
  return names.some(
    ({ 0: name, index }) =>
      name.split(' ').some((part) => certain.has(part)) &&
      tokensOf(evidence.slice(index + name.length, index + name.length + 30))[0] === next,
  )
}

/** The first name of which no part appears in the evidence. */
export function nameProblem(text: string, evidence: string[]): string | undefined {
  const all = evidence.join('\n')
  const language = detectLanguage(text)
  const { isStopWord } = grammarOf(tokensOf(text), [language, 'en'])
  const tokens = [...new Set(tokensOf(all))]
  const words = [
    ...tokens,
    ...monthsIn(all, tokens),
    ...Array.from(all.matchAll(NAME), ([name]) => initialsOf(name)),
  ]
  // German gives every noun a capital, and a translation changes names such as Munich.
  const capitalsMarkNames =
    language !== 'de' && evidence.some((part) => part.length > 0 && detectLanguage(part) === language)

  function appears(name: string): boolean {
    const parts = tokensOf(name.replace(/['’]s\b/g, '')).filter(
      (part) => !isStopWord(part) && !/^\d+$/.test(part),
    )
    const forms = [...parts, parts.join(''), ...(name.includes(' ') ? [initialsOf(name)] : [])]
    return parts.length === 0 || forms.some((part) => words.some((word) => isFormOf(part, word)))
  }

  function isName({ 0: name, index }: RegExpExecArray): boolean {
    // Units and scales have their own rule.
    const { units, scales } = vocabularies()
    if (name.length < 2 || [units, scales].some((names) => names.at(name, 0)?.end === name.length))
      return false
    if (!capitalsMarkNames) return /\p{L}\p{Lu}/u.test(name) && /^\p{ASCII}+$/u.test(name) && name.length > 3
    if (!isPlainWord(name) || !startsASentence(text, index)) return true
    const following = text.slice(index + name.length, index + name.length + 30)
    const [next = ''] = tokensOf(following)
    return !isStopWord(next) && replacesAName(following, all)
  }

  const [capitalized, identifiers] = [[...text.matchAll(NAME)], [...text.matchAll(IDENTIFIER)]]
  if (capitalized.length + identifiers.length > MAX_NAMES)
    return `It has over ${MAX_NAMES} names. Split it into several claims.`
  const names = [...capitalized.filter(isName), ...identifiers]
  const missing = names.find(([name]) => !appears(name))?.[0]
  return missing && `It names ${missing}, which its evidence does not.`
}
