/** Scripts that identify a language. Kana comes before Han, which Japanese uses too. */
const SCRIPTS = Object.entries({
  ja: /[\p{sc=Hiragana}\p{sc=Katakana}]/u,
  ko: /\p{sc=Hangul}/u,
  zh: /\p{sc=Han}/u,
  uk: /[іїєґ]/iu,
  ru: /\p{sc=Cyrillic}/u,
  el: /\p{sc=Greek}{2}/u,
  fa: /[پچژگکی]/u,
  ar: /\p{sc=Arabic}/u,
  he: /\p{sc=Hebrew}/u,
  hi: /\p{sc=Devanagari}/u,
  th: /\p{sc=Thai}/u,
})

/** English comes first, and so wins a tie. */
const COMMON_WORDS = Object.entries({
  en: 'the a an of and to in on is are was were do does did what which who how why when where for with it its their they this that there at by from about be can should many much whether also other per',
  de: 'der die das den dem ein eine einer und ist sind war wurde was wie wer warum wann wo welche welcher viel viele für mit von im in an zu sich',
  fr: 'le la les un une des du de et est sont que quel quelle quels quelles qui comment pourquoi combien où pour dans en',
  es: 'el la los las un una de del y es son fue qué cuál cuáles quién cómo cuánto cuántos cuándo dónde por para en',
  it: 'il lo la gli le un una di del della e è sono che cosa quale quali chi come perché quanto costa dove per in',
  pt: 'o a os as um uma de do da e é são foi que qual quais quem como quanto quando onde para em não',
  nl: 'de het een van en is zijn was wat welke wie hoe waarom wanneer waar hoeveel voor met in',
  sv: 'en ett och är var vad vilka vilken vem hur varför när för med av på',
  pl: 'i w z na jest są co czy jak jaki jakie kto ile dlaczego kiedy gdzie się',
  tr: 'bir ve bu ne nedir nasıl neden hangi kim kaç için ile mi mı',
}).map(([language, words]) => ({ language, words: new Set(words.split(' ')) }))

const PARTICLE = /^(\p{sc=Hiragana}{1,3}|[的了是在和有吗呢]|什么|哪些|多少|如何)$/u

/** Detects a question's language from its common words and its script. Defaults to English. */
export function detectLanguage(text: string): string {
  const words = text.toLowerCase().match(/\p{sc=Latin}+/gu) ?? []
  const best = COMMON_WORDS.map(({ language, words: common }) => ({
    language,
    hits: words.filter((word) => common.has(word)).length,
  })).reduce((best, next) => (next.hits > best.hits ? next : best))
  // "What does 改善 mean?" is English: a term in another script does not outvote the words around it.
  if (best.hits >= 2) return best.language
  return SCRIPTS.find(([, script]) => script.test(text))?.[0] ?? best.language
}

/** "German", "Deutsch" and "DE" are all `de`. Any other name stays as it is, for a model to read. */
export function languageCode(name: string): string {
  if (/^[a-z]{2,3}([-_]\w+)*$/i.test(name))
    return name.replaceAll('_', '-').replace(/^\w+/, (code) => code.toLowerCase())
  const codes = [...SCRIPTS.map(([code]) => code), ...COMMON_WORDS.map(({ language }) => language)]
  const isNamed = (code: string) =>
    ['en', code].some(
      (locale) =>
        new Intl.DisplayNames(locale, { type: 'language' }).of(code)?.toLowerCase() === name.toLowerCase(),
    )
  return codes.find(isNamed) ?? name
}

/** Made on first use, since every workflow loads this module. */
let segmenter: Intl.Segmenter | undefined

/** A text's distinct words in lower case, without stop words. */
export function keywords(text: string, language: string): string[] {
  const common = COMMON_WORDS.find((entry) => language.startsWith(entry.language))?.words
  segmenter ??= new Intl.Segmenter('en', { granularity: 'word' })
  const words = [...segmenter.segment(text.toLowerCase())]
    .filter(({ segment, isWordLike }) => isWordLike && !common?.has(segment) && !PARTICLE.test(segment))
    .map(({ segment }) => segment)
  return [...new Set(words)]
}
