import { markup } from './markup.js'

export const STYLE = markup`
:root { color-scheme: light dark; --page: #fff; --ink: #1c2229; --soft: #5a6572; --rule: #dfe3e8; --panel: #f5f7f9;
  --accent: #17608f; --tint: #e4eff7; --warn: #8a5300; --warn-panel: #fdf6e7 }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #14181d; --ink: #e3e7eb; --soft: #9ba6b2; --rule: #313944; --panel: #1c222a;
    --accent: #7cbbe8; --tint: #203446; --warn: #ecb95f; --warn-panel: #292316 }
}
* { box-sizing: border-box }
body { margin: 0; padding: 3.5rem 1.25rem 6rem; background: var(--page); color: var(--ink);
  font: 1rem/1.65 system-ui, -apple-system, "Segoe UI", Roboto, "Noto Sans", sans-serif; overflow-wrap: anywhere }
:lang(ja) body, :lang(zh) body { line-height: 1.85; line-break: strict }
:lang(ja) :is(h1, h2, h3, nav) { word-break: auto-phrase }
main { position: relative; max-width: 44rem; margin: 0 auto }
a { color: var(--accent) }
h1 { margin: .4rem 0 1.5rem; font-size: clamp(1.5rem, 4.5vw, 2.1rem); line-height: 1.25; letter-spacing: -.01em }
h2 { margin: 0 0 .8rem; font-size: 1.35rem; line-height: 1.35 }
h3 { margin: 1.5rem 0 .5rem; font-size: 1rem; line-height: 1.45 }
h2 + h3 { margin-top: 0 }
p, ul { margin: 0 0 .9rem }
ul { padding-inline-start: 1.2rem }
li { margin-bottom: .3rem }
section { margin-top: 2.75rem; scroll-margin-top: 1.5rem }
small, cite, dt, figcaption, .note, .kicker { color: var(--soft); font-size: .85rem; font-style: normal }
small, cite { display: block; line-height: 1.5 }
.kicker { margin: 0; font-weight: 600 }
.question { margin: -.9rem 0 1.25rem; color: var(--soft) }
.method { margin: 1rem 0 0 }
.tag { padding: .1em .45em; border-radius: .3em; background: var(--warn-panel); color: var(--warn); font-size: .78rem; font-weight: 600; white-space: nowrap }
.working { color: var(--soft); font-size: .9em }

nav { display: none }
@media screen and (min-width: 75rem) {
  nav { display: block; position: fixed; top: 3.5rem; inset-inline-start: calc(50% - 36.5rem); width: 12rem;
    max-height: calc(100vh - 5rem); overflow-y: auto; font-size: .85rem; line-height: 1.4 }
  nav a { display: block; padding: .35rem .75rem; border-inline-start: 2px solid var(--rule); color: var(--soft); text-decoration: none }
  nav a:hover, nav a:focus { border-color: var(--accent); color: var(--accent) }
}

dl { display: flex; flex-wrap: wrap; gap: .5rem clamp(1.25rem, 6vw, 3rem); margin: 0 0 .8rem; padding: .8rem 0; border-block: 1px solid var(--rule) }
dd { margin: 0; font-size: 1.35rem; font-weight: 650; line-height: 1.3 }
#summary { margin-top: 1.75rem; padding: 1.25rem clamp(1rem, 3vw, 1.5rem) .5rem; border-radius: .5rem; background: var(--panel) }

blockquote { margin: 0 0 .9rem; padding-inline-start: .9rem; border-inline-start: 3px solid var(--rule) }
blockquote p { margin: 0 }
aside { margin: 1.25rem 0; padding: .9rem 1.1rem .2rem; border-radius: .5rem; background: var(--warn-panel) }
aside h3 { margin-top: 0; color: var(--warn) }
aside blockquote { border-color: var(--warn); font-size: .92rem }

.cite a { margin-inline-start: .2em; padding: .05em .4em; border-radius: .3em; background: var(--tint);
  font-size: .72rem; font-weight: 600; text-decoration: none; vertical-align: .2em; white-space: nowrap }
.cite a:hover, .cite a:focus { background: var(--accent); color: var(--page) }
/* Placed against main: it spans the column under its line, and no edge or scrolling table cuts it off. */
.tip { display: none; position: absolute; z-index: 1; inset-inline: 0; margin-top: .25rem; padding: .8rem 1rem;
  border: 1px solid var(--accent); border-radius: .5rem; background: var(--page); box-shadow: 0 .5rem 1.5rem #0003;
  font-size: .92rem; font-weight: 400; text-align: start; white-space: normal; overflow-wrap: anywhere; pointer-events: none }
.tip small { margin-top: .35rem }
.cite:hover .tip, .cite:focus-within .tip { display: block }

.table { margin: 1.25rem 0 .5rem; overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-size: .92rem; line-height: 1.45; overflow-wrap: break-word }
th, td { padding: .5rem clamp(.3rem, 1.2vw, .7rem); border-bottom: 1px solid var(--rule); text-align: start; vertical-align: top }
th { border-bottom-color: var(--soft); color: var(--soft); font-size: .8rem; font-weight: 600; vertical-align: bottom; word-break: keep-all }
tr > :first-child { min-width: 7rem; padding-inline-start: 0 }
tr > :last-child { padding-inline-end: 0 }
.number { text-align: end; font-variant-numeric: tabular-nums }
tr:has(.meter):last-child { font-weight: 650 }
td.number, span.number { white-space: nowrap }
.meter { display: block; width: 3.5rem; height: 4px; margin-top: .2rem; margin-inline-start: auto; border-radius: 2px; background: var(--rule) }
.meter span { display: block; height: 100%; border-radius: inherit; background: var(--accent) }

figure { margin: 1.5rem 0 }
figcaption { margin-bottom: .4rem; font-weight: 600 }
.bars { display: grid; grid-template-columns: minmax(0, 2fr) minmax(0, 3fr) minmax(5.5rem, auto); gap: .35rem .75rem; align-items: center; font-size: .88rem; line-height: 1.35 }
.bars svg { width: 100%; overflow: visible }
.bars rect { fill: var(--accent) }
.bars line { stroke: var(--soft) }
@media (max-width: 34rem) {
  body { padding-top: 1.75rem }
  table { font-size: .85rem }
  .bars { grid-template-columns: minmax(0, 1fr) minmax(5.5rem, auto); row-gap: 0 }
  .bars .label { grid-column: 1 / -1; margin-top: .45rem }
}

#sources ol { margin: 0; padding-inline-start: 2.2rem; font-size: .92rem }
#sources li { margin-bottom: 1rem; scroll-margin-top: 1.5rem }
#sources li::marker { color: var(--soft); font-weight: 600 }
#sources li:target { background: var(--tint); box-shadow: 0 0 0 .4rem var(--tint) }
#sources b { font-weight: 600 }
#sources blockquote { margin: .3rem 0 0; color: var(--soft); font-size: .85rem; line-height: 1.5 }
#sources mark { background: var(--warn-panel); color: var(--ink) }

@page { margin: 2cm }
@media print {
  html { font-size: 10.5pt; print-color-adjust: exact }
  body { padding: 0 }
  main { max-width: none }
  h2, h3, figcaption, .note:has(+ .table) { break-after: avoid }
  aside, blockquote, figure, li, tr { break-inside: avoid }
  .table { overflow: visible }
  .cite .tip { display: none !important }
}
`
