/** Generates the initial .ctx/memory/project.md from the workspace's files, with no model. */
import { z } from 'zod'
import { clip, paragraphs, plainText, truncateList } from '../../text.js'
import { asPhrase, bullets, linesOf } from '../markdown.js'

interface FolderFacts {
  name: string
  /** The top-level entries. Folder names end with a slash. */
  entries: string[]
  readme?: string
  packageJson?: string
}

const MAX_LISTED = 40

const STACKS: Record<string, string> = {
  'package.json': 'Node.js',
  'tsconfig.json': 'TypeScript',
  'pyproject.toml': 'Python',
  'requirements.txt': 'Python',
  'go.mod': 'Go',
  'Cargo.toml': 'Rust',
  'pom.xml': 'Java with Maven',
  'build.gradle': 'Gradle',
  'build.gradle.kts': 'Gradle',
  Gemfile: 'Ruby',
  'composer.json': 'PHP',
  'CMakeLists.txt': 'CMake',
  Makefile: 'Make',
  Dockerfile: 'Docker',
}

const manifestSchema = z
  .object({ name: z.string(), description: z.string(), scripts: z.record(z.string(), z.string()) })
  .partial()

export function readManifest(text = ''): z.infer<typeof manifestSchema> {
  try {
    return manifestSchema.parse(JSON.parse(plainText(text)))
  } catch {
    // Not an error: the goal may be to fix this manifest.
    return {}
  }
}

function firstParagraph(readme = ''): string | undefined {
  const prose = linesOf(plainText(readme)).map(({ text, kind }) => (kind === 'text' ? text.trim() : ''))
  return prose
    .join('\n')
    .split(/\n{2,}/)
    .find((paragraph) => /^\s*[*_]*\p{L}/u.test(paragraph))
}

export function initialProjectNotes({ name, entries, readme, packageJson }: FolderFacts): string {
  const manifest = readManifest(packageJson)
  const about = manifest.description || firstParagraph(readme)
  const list = (title: string, items: string[]) =>
    items.length > 0 && `## ${title}\n\n${bullets(truncateList(items, MAX_LISTED))}`
  const stack = Object.entries(STACKS).filter(([file]) => entries.includes(file))
  const scripts = Object.entries(manifest.scripts ?? {})
  return `${paragraphs(
    `# Project: ${asPhrase(manifest.name ?? name)}`,
    about && clip(asPhrase(about), 600),
    entries.length === 0 && 'The folder was empty when this file was written.',
    list(
      'Stack',
      stack.map(([file, tool]) => `${tool} (${file})`),
    ),
    list(
      'Scripts',
      scripts.map(([script, command]) => `${script}: \`${clip(command, 200)}\``),
    ),
    list('Layout', entries),
    '## Conventions\n\nNone are listed. The planner and every session read this file.',
  )}\n`
}
