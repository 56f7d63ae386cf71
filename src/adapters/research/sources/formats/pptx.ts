import { posix } from 'node:path'
import { DomUtils } from 'htmlparser2'
import { count } from '../../../../domain/text.js'
import type { Content } from '../document.js'
import { elementsNamed, openArchive, referredPath, type Archive, type XmlElement } from './archive.js'
import { writeTable, type Cell, type Row } from './tables.js'
import { squeeze, TextBuilder } from './text-builder.js'

const PRESENTATION = 'ppt/presentation.xml'
const FURNITURE = ['sldNum', 'dt', 'ftr', 'hdr', 'sldImg']

async function relationsOf(archive: Archive, path: string) {
  const file = `${posix.dirname(path)}/_rels/${posix.basename(path)}.rels`
  const relations = archive.has(file) ? elementsNamed('Relationship', await archive.xml(file)) : []
  return relations
    .filter(({ attribs }) => attribs.TargetMode !== 'External')
    .map(({ attribs }) => ({
      id: attribs.Id,
      type: attribs.Type ?? '',
      path: referredPath(path, attribs.Target ?? ''),
    }))
}

/** Without struck text, and with `^` before raised text. */
function runText(run: XmlElement): string {
  if (run.name === 'a:br') return ' '
  const { strike = 'noStrike', baseline } = elementsNamed('rPr', run)[0]?.attribs ?? {}
  const text = strike === 'noStrike' ? DomUtils.textContent(elementsNamed('t', run)) : ''
  return Number(baseline) > 0 && /^\d/.test(text) ? `^${text}` : text
}

const paragraphsIn = (element: XmlElement): string[] =>
  elementsNamed('p', element).map(({ children }) =>
    squeeze(children.filter(DomUtils.isTag).map(runText).join('')),
  )

function rowsOf(table: XmlElement, position: number): Row[] {
  const rows: Row[] = []
  for (const row of elementsNamed('tr', table)) {
    const cells: (Cell | undefined)[] = []
    for (const cell of elementsNamed('tc', row)) {
      const { hMerge, vMerge } = cell.attribs
      const merged = hMerge ? cells.at(-1) : vMerge ? rows.at(-1)?.cells[cells.length] : undefined
      cells.push(merged ?? { text: squeeze(paragraphsIn(cell).join(' ')) })
    }
    rows.push({ cells, position })
  }
  return rows
}

/** A chart keeps a copy of its data: a row for each category, and a column for each series. */
function chartRows(chart: Pick<XmlElement, 'children'>, position: number): Row[] {
  const points = (name: string, series: XmlElement): Cell[] => {
    const cells: Cell[] = []
    for (const point of elementsNamed(name, series)
      .slice(0, 1)
      .flatMap((part) => elementsNamed('pt', part)))
      cells[Math.min(Number(point.attribs.idx), 10_000)] = { text: squeeze(DomUtils.textContent(point)) }
    return cells
  }
  const series = elementsNamed('ser', chart)
  const values = series.map((each) => points('val', each))
  const header = [
    undefined,
    ...series.map((each) => ({ text: points('tx', each)[0]?.text ?? '', isHeader: true })),
  ]
  const rows = Array.from(series[0] ? points('cat', series[0]) : [], (name, row) => [
    name,
    ...values.map((column) => column[row]),
  ])
  return rows.length === 0 ? [] : [header, ...rows].map((cells) => ({ cells, position }))
}

function writeShapes(builder: TextBuilder, slide: Pick<XmlElement, 'children'>, number: number): void {
  const shapes = DomUtils.findAll(({ name }) => name === 'p:sp' || name === 'a:tbl', slide.children)
  const roleOf = (shape: XmlElement) => elementsNamed('ph', shape)[0]?.attribs.type ?? ''
  const isTitle = (shape: XmlElement) => /^(ctrT|t)itle$/.test(roleOf(shape))
  for (const shape of shapes.toSorted((one, other) => Number(isTitle(other)) - Number(isTitle(one)))) {
    if (shape.name === 'a:tbl') writeTable(builder, rowsOf(shape, number))
    else if (isTitle(shape))
      builder.join('paragraph').heading(1).add(paragraphsIn(shape).join(' '), number).heading()
    else if (!FURNITURE.includes(roleOf(shape)))
      for (const paragraph of paragraphsIn(shape)) builder.join('paragraph').add(paragraph, number)
  }
}

/** The slides in the order of the show, each with its charts' data and its notes. */
export async function readPptx(bytes: Buffer): Promise<Content> {
  const archive = openArchive(bytes, 'PPTX')
  const slides = elementsNamed('sldId', await archive.xml(PRESENTATION)).filter(
    ({ attribs }) => attribs['r:id'],
  )
  const parts = await relationsOf(archive, PRESENTATION)
  const builder = new TextBuilder('slide')
  let hidden = 0
  for (const [index, { attribs }] of slides.entries()) {
    const path = parts.find(({ id }) => id === attribs['r:id'])?.path ?? ''
    const slide = await archive.xml(path)
    if (/^(0|false)$/.test(elementsNamed('sld', slide)[0]?.attribs.show ?? '')) {
      hidden++
      continue
    }
    writeShapes(builder, slide, index + 1)
    for (const related of await relationsOf(archive, path)) {
      if (related.type.endsWith('/chart'))
        writeTable(builder, chartRows(await archive.xml(related.path), index + 1))
      if (related.type.endsWith('/notesSlide'))
        writeShapes(builder, await archive.xml(related.path), index + 1)
    }
  }
  return {
    ...builder.content(),
    unread: hidden > 0 ? `It has ${count(hidden, 'hidden slide')}, which was left out.` : undefined,
  }
}
