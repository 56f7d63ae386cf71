// The build copies the package's code in here. See scripts/bundle-vendored.js.
export {
  CURSOR_MARKER,
  Editor,
  isKeyRelease,
  matchesKey,
  ProcessTerminal,
  TUI,
  visibleWidth,
} from '@earendil-works/pi-tui'
export type { KeyId, Terminal } from '@earendil-works/pi-tui'
