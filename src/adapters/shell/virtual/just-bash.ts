// The build copies the package's code in here. See scripts/bundle-vendored.js.
export {
  Bash,
  bytesOutput,
  defineCommand,
  getCommandNames,
  InMemoryFs,
  latin1FromBytes,
  ReadWriteFs,
  unsafeBytesFromLatin1,
} from 'just-bash'
export type {
  BufferEncoding,
  Command,
  CommandName,
  ExecResult,
  FileContent,
  FsStat,
  IFileSystem,
  MkdirOptions,
} from 'just-bash'
