/** Stop words and stemming for a question's language. */
import snowball from 'snowball-stemmers'
import stopword from 'stopword'
import { fold } from './terms.js'

export interface Grammar {
  language: string
  isStopWord: (word: string) => boolean
  stem: (word: string) => string
}

/** The `stopword` lists lack some of the words that questions are asked with. */
const QUESTION_WORDS = {
  en: 'when why whom whose does doing done its will shall may s t not so there happen happens happened kind main type called me my myself need needs want really actually roughly exactly way ways just please tell find use using used thing things ok okay',
  de: 'wann warum weshalb wieso wem wen wessen wofür wogegen woher wohin womit woran worauf woraus worin worüber worum wovon wozu wodurch heißt heißen hieß lautet lautete nennt genannt art passiert passierte geschah',
  zh: '什么 什麼 何 何时 何处 为何 为什么 如何 怎么 怎样 多少 多久 多大 哪个 哪些 哪里 哪位 哪种 哪一 哪家 时候 是否 是什么 被 从 以 其 它 所 位 种 些 一个 一种 可以 他们',
  ja: '何 なに どこ いつ だれ 誰 なぜ どう どの どれ どんな どのよう いくら いくつ くらい ですか ますか',
  ko: '무엇 언제 어디 누구 어떻게 어떤 얼마 얼마나',
}

const split = (words: string) => words.split(' ')

/** Irregular English forms that no stemmer finds, each listed after its base form. */
const IRREGULAR = new Map(
  split(
    'begin:began:begun break:broke:broken bring:brought build:built buy:bought child:children choose:chose:chosen ' +
      'die:died:death draw:drew:drawn fall:fell:fallen fight:fought find:found give:gave:given grow:grew:grown ' +
      'hide:hid:hidden hold:held keep:kept know:knew:known lead:led lose:lost man:men mean:meant meet:met pay:paid ' +
      'rise:rose:risen run:ran sell:sold send:sent speak:spoke:spoken spend:spent teach:taught tell:told ' +
      'think:thought win:won woman:women write:wrote:written',
  ).flatMap((verb) => {
    const [plain = '', ...forms] = verb.split(':')
    return forms.map((form) => [form, plain] as const)
  }),
)

export const isIrregular = (word: string): boolean => IRREGULAR.has(word)

const LANGUAGES: Record<string, [stopWords: string[], stemmer?: string]> = {
  ar: [stopword.ara, 'arabic'],
  cs: [stopword.ces, 'czech'],
  da: [stopword.dan, 'danish'],
  de: [[...stopword.deu, ...split(QUESTION_WORDS.de)], 'german'],
  el: [stopword.ell],
  en: [[...stopword.eng, ...split(QUESTION_WORDS.en)], 'english'],
  es: [stopword.spa, 'spanish'],
  fa: [stopword.fas],
  fi: [stopword.fin, 'finnish'],
  fr: [stopword.fra, 'french'],
  he: [stopword.heb],
  hi: [stopword.hin],
  hu: [stopword.hun, 'hungarian'],
  id: [stopword.ind],
  it: [stopword.ita, 'italian'],
  ja: [[...stopword.jpn, ...split(QUESTION_WORDS.ja)]],
  ko: [[...stopword.kor, ...split(QUESTION_WORDS.ko)]],
  nb: [stopword.nob, 'norwegian'],
  nl: [stopword.nld, 'dutch'],
  pl: [stopword.pol],
  pt: [stopword.por, 'portuguese'],
  ro: [stopword.ron, 'romanian'],
  ru: [stopword.rus, 'russian'],
  sv: [stopword.swe, 'swedish'],
  th: [stopword.tha],
  tr: [stopword.tur, 'turkish'],
  uk: [stopword.ukr],
  vi: [stopword.vie],
  zh: [[...stopword.zho, ...split(QUESTION_WORDS.zh)]],
}

function newGrammar(language: string): Grammar {
  const [list = [], algorithm] = LANGUAGES[language] ?? []
  const stopWords = new Set(list.map(fold))
  const stemmer = algorithm === undefined ? undefined : snowball.newStemmer(algorithm)
  const plain = (word: string) => (algorithm === 'english' && IRREGULAR.get(word)) || word
  return {
    language,
    isStopWord: (word) => stopWords.has(word),
    stem: (word) => stemmer?.stem(plain(word)) ?? word,
  }
}

const grammars = new Map<string, Grammar>()

export function grammarFor(tag: string): Grammar {
  const [language = ''] = tag.toLowerCase().split(/[-_]/)
  const grammar = grammars.get(language) ?? newGrammar(language)
  if (language in LANGUAGES) grammars.set(language, grammar)
  return grammar
}

/** Picks the language with the most stop words among `words`. The first wins a tie. */
export function grammarOf(words: string[], languages: string[]): Grammar {
  const hits = ({ isStopWord }: Grammar) => words.filter(isStopWord).length
  return languages.map(grammarFor).reduce((best, next) => (hits(next) > hits(best) ? next : best))
}
