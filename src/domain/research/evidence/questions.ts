/** What the form of a question says about its answer, in English, German and Chinese. */

const NUMBER = String.raw`\p{Nd}|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|dozen|half|hundred|thousand|million|zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn|zwölf)\b|[两二三四五六七八九十百千万]`
const TIME_UNIT = String.raw`(?:m?s|h|min|(?:second|minute|hour|day|week|month|year|decade)s?|centuries|(?:sekunde|minute|stunde|tag|woche|monat|jahr)e?n?)\b|[秒分小天周月年]`

const QUESTION_KINDS: [asks: RegExp, answer: RegExp][] = [
  [
    /\bhow long\b|\bwie lange\b|多久|多长时间/i,
    new RegExp(`(?:${NUMBER})[ 个-]?(?:${TIME_UNIT})|\\p{Nd} ?[kcm]?m`, 'iu'),
  ],
  [
    /\bhow (?:many|much|old|far|large|big|high|often)\b|\bwhat percent(?:age)?\b|\bwie ?(?:viel\w*|hoch|alt|weit|groß|oft)|多少|多大/i,
    new RegExp(NUMBER, 'iu'),
  ],
  [
    /^when (?:was|were|did)\b|\b(?:what|which) (?:year|decade|century|date)\b|\bwann\b|\bwelche[ms] jahr\w*|何时|什么时候|哪一?年/i,
    /\d{3}|century|jahrhundert|世纪|年代/i,
  ],
]

/** Ways of asking whose words no answer has, with the words that it has in their place. */
const PHRASES: [RegExp, string][] = [
  [/\b(?:come|came) out\b/i, 'release'],
  [/\bstands? for\b|\bfind out\b|\bgoing to\b|\bthese days\b|\bhave to\b/gi, ' '],
  [/\b(?:comes?|came) from\b/i, 'origin'],
  [/\bout of the box\b/i, 'default'],
  [/\b(?:get rid of)\b/i, 'remove'],
  [/\b(\w+) date\b/i, '$1'],
  [/^(why (?:is|are|was) .*)\b(?:called|named)\b/i, '$1 name'],
]

/** The words of a name for "who", or of the abbreviation that the question asks about. */
function formOfAnswer(question: string): RegExp | undefined {
  const [, letters] = /\b([A-Z]{2,6})\b\W* stands? for\b/.exec(question) ?? []
  if (letters)
    return new RegExp(String.raw`\b${Array.from(letters).join(String.raw`\p{Ll}+[ -](?:of |and )?`)}`, 'u')
  return /^who\b/i.test(question) ? /\S \p{Lu}\p{Ll}/u : undefined
}

/** A pattern that the answer should match, such as a number for "how many". */
export const expectedAnswer = (question: string): RegExp | undefined =>
  QUESTION_KINDS.find(([asks]) => asks.test(question))?.[1] ?? formOfAnswer(question)

/** The question without its question words, since the answer to "how long" does not say "long". */
export const subjectOf = (question: string): string =>
  QUESTION_KINDS.reduce(
    (rest, [asks]) => rest.replace(asks, ' '),
    PHRASES.reduce((rest, [phrase, plain]) => rest.replace(phrase, plain), question),
  )
