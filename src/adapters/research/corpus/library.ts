/** The sources of a pass as a task's tools see them: by name, with their links and tables. */
import { fileURLToPath, pathToFileURL } from 'node:url'
import type { CatalogueEntry, SourceDocument, Structure } from '../../../domain/research/sources.js'
import type { ResearchData } from '../data.js'
import type { NamedTable } from '../sources/database/index.js'

const NO_STRUCTURE: Structure = { links: [], anchors: [], tables: [] }

export class Library {
  private readonly documents = new Map<string, Promise<SourceDocument>>()
  private readonly structures = new Map<string, Promise<Structure>>()

  private constructor(
    private readonly data: ResearchData,
    private readonly corpus: string | undefined,
    readonly entries: CatalogueEntry[],
  ) {}

  /** A corpus that was read with no model has no catalogue. Its text can still be searched. */
  static async open(data: ResearchData, corpus: string | undefined): Promise<Library> {
    const files = corpus === undefined ? undefined : await data.catalogue(corpus).read()
    const pages = await Promise.all((await data.pageIds()).map((id) => data.page(id).shared()))
    return new Library(data, corpus, [...(files ?? []), ...pages])
  }

  document(id: string): Promise<SourceDocument> {
    const document = this.documents.get(id) ?? this.data.readDocument(id)
    this.documents.set(id, document)
    return document
  }

  structure(id: string): Promise<Structure> {
    const structure = this.structures.get(id) ?? this.readStructure(id)
    this.structures.set(id, structure)
    return structure
  }

  entryOf(id: string): CatalogueEntry | undefined {
    return this.entries.find((entry) => entry.id === id)
  }

  /** The sources with this name, or failing that, with this file name or title. */
  named(name: string): CatalogueEntry[] {
    const wanted = name.trim().toLowerCase()
    const exact = this.entries.find((entry) => entry.name === name.trim())
    const near = (entry: CatalogueEntry) =>
      `/${entry.name.toLowerCase()}`.endsWith(`/${wanted}`) || entry.title.toLowerCase() === wanted
    return exact ? [exact] : this.entries.filter(near)
  }

  /** Where a link leads: to any address from a web page, and from a file only to another of the sources. */
  targetOf({ kind, location }: SourceDocument, href: string): string | undefined {
    if (kind !== 'file') return href
    const url = URL.parse(href, pathToFileURL(location).href)
    if (url?.protocol !== 'file:' || url.host !== '' || /%2f/i.test(url.pathname)) return undefined
    const path = fileURLToPath(url)
    const name = this.entries.find((entry) => entry.location === path)?.name
    return name && name + url.hash
  }

  get tables(): (NamedTable & { isData: boolean; source: CatalogueEntry })[] {
    return this.entries.flatMap((source) =>
      source.tables.map((table, index) => ({
        ...table,
        source,
        load: async () => {
          const stored = (await this.structure(source.id)).tables[index]
          if (!stored) throw new Error(`The store lacks the table ${table.name}.`)
          return stored
        },
      })),
    )
  }

  private async readStructure(id: string): Promise<Structure> {
    const { batches = [] } = this.corpus === undefined ? {} : await this.data.corpus(this.corpus).shared()
    const key = batches.find(({ ids }) => ids.includes(id))?.key ?? id
    return (await this.data.structures(key).read())?.[id] ?? NO_STRUCTURE
  }
}
