/** Something costly that is opened by its first user and closed by its last, so that a script exits by itself. */
export class RefCounted<Resource> {
  private opening?: Promise<Resource>
  private users = 0

  constructor(
    private readonly open: () => Promise<Resource>,
    private readonly close: (resource: Resource) => Promise<void>,
  ) {}

  get inUse(): boolean {
    return this.users > 0
  }

  async use<Result>(work: (resource: Resource) => Promise<Result>): Promise<Result> {
    this.users++
    const opening = (this.opening ??= this.open())
    try {
      return await work(await opening)
    } finally {
      if (--this.users === 0) {
        this.opening = undefined
        await opening.then(this.close, () => undefined)
      }
    }
  }
}
