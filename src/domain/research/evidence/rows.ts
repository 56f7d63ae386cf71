/** Rows of tables and records of APIs, which the readers write as `label: value; label: value`. */
import type { Finding } from '../findings.js'
import { isMissing } from '../tables/cells.js'
import { decimalMarkOf, NUMERAL, numbersIn } from './figures.js'

/** The first cell has no label where the header's corner is empty. */
const LABELLED_ROW = /^(?:[^:;\n]{1,40}; )?[^:;\n]{1,60}: [^\n]*?; [^:;\n]{1,60}: [^\n]*$/
const AMOUNT =
  /^(?<before>\p{Sc}|[A-Z]{3} )?[-−]?\p{Nd}(?:[\p{Nd}.,'’ \u00a0\u202f]*\p{Nd})? ?(?<after>[%‰°\p{Sc}\p{L}][\p{L}/²³ ]{0,11})?$/u
const DATE =
  /^(?:(?:19|20)\d\d(?:-\d\d){1,2}(?:[T ].*)?|\d\d?[./]\d\d?[./]\d{4}|(?:19|20)\d\d[- ]?Q[1-4]|Q[1-4][- ](?:19|20)\d\d)$/
const DATE_LABEL =
  /(?:^|[^a-z])(?:year|date|month|quarter|period|jahr|datum|année|año|fecha)$|^(?:年|年度|年份|日期|日付)$/i
const IDENTIFIER = /(?:^|[_. ])(?:id|no|nr|code|zip|phone)\.?$|^#$/i
const UNIT_IN_LABEL = /^(.+?)\s*[([](.+)[)\]]$/
/** A column such as `2024` or `Cost 2024` dates its figures. */
const YEAR_IN_LABEL = /^(.*?)\s*\b((?:19|20)\d\d)$/
const MAX_NAME_CHARS = 40

export const isRow = (text: string): boolean => LABELLED_ROW.test(text)

function fieldsOf(row: string): { label: string; value: string }[] {
  return row.split('; ').flatMap((field) => {
    const [, label, value] = /^([^:\n]{1,60}): (.+)$/.exec(field) ?? []
    return label && value ? [{ label, value }] : []
  })
}

/**
 * The row's only amount, or the one whose label best matches the question. Undefined on a tie, and where the column that
 * is asked for has no amount. `otherRows` may show which decimal mark the table has.
 */
export function figureOf(
  row: string,
  relevanceOf: (label: string) => number,
  language?: string,
  otherRows = '',
): Finding['figure'] {
  const fields = fieldsOf(row).filter(({ label }) => !IDENTIFIER.test(label))
  const dates = fields.filter(({ label, value }) => DATE_LABEL.test(label) || DATE.test(value))
  const others = fields.filter((field) => !dates.includes(field))
  const amounts = others.filter(({ value }) => AMOUNT.test(value))
  const [best, second] = amounts.toSorted((one, other) => relevanceOf(other.label) - relevanceOf(one.label))
  if (!best || (second && relevanceOf(second.label) === relevanceOf(best.label))) return undefined
  const isAskedInstead = ({ label, value }: (typeof others)[number]) =>
    isMissing(value) && relevanceOf(label) >= relevanceOf(best.label)
  // An empty cell is left out of its row, so only the other rows show its column.
  const emptyLabels = otherRows
    .split('\n\n')
    .flatMap(fieldsOf)
    .filter(({ label, value }) => AMOUNT.test(value) && !fieldsOf(row).some((field) => field.label === label))
  if (
    [
      ...others,
      ...emptyLabels.filter(({ label }) => relevanceOf(label) > 0).map(({ label }) => ({ label, value: '' })),
    ].some(isAskedInstead)
  )
    return undefined
  const mark = decimalMarkOf(`${row}\n${otherRows}`.match(NUMERAL) ?? [])
  const [value, ...more] = numbersIn(
    best.value.replace(/\p{L}+/gu, ' '),
    mark ? { '.': 'en', ',': 'de' }[mark] : language,
  )
  if (value === undefined || more.length > 0) return undefined
  const [, undated = best.label, year] = YEAR_IN_LABEL.exec(best.label) ?? []
  const [, measure = undated, labelUnit] = UNIT_IN_LABEL.exec(undated) ?? []
  const { before, after } = AMOUNT.exec(best.value)?.groups ?? {}
  const unitField = others.find(({ label }) => /^(?:unit|currency)$/i.test(label))
  const subject = others
    .filter(
      (field) =>
        !amounts.includes(field) &&
        !isMissing(field.value) &&
        field !== unitField &&
        field.value.length <= MAX_NAME_CHARS,
    )
    .map((field) => field.value)
    .join(', ')
  const unit = [before?.trim(), after].filter(Boolean).join(' ') || (labelUnit ?? unitField?.value)
  const date = year ?? dates[0]?.value
  // A bare number counts what its column names, such as visitors.
  const label = unit && subject && measure ? `${subject}: ${measure}` : subject || measure
  return { label, measure, value, unit: unit ?? measure, ...(date && { date }) }
}
