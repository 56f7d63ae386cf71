export interface Lease<Resource> {
  resource: Resource
  /** Call it once. The last user's call resolves when the resource is closed, unless it lingers. */
  release: () => Promise<void>
}

/** A costly resource that its first user opens and its last closes, so that a script exits by itself. */
export class RefCounted<Resource> {
  private opening?: Promise<Resource>
  private users = 0
  private lingering?: NodeJS.Timeout

  constructor(
    private readonly open: () => Promise<Resource>,
    private readonly close: (resource: Resource) => Promise<void>,
    private readonly lingerMs = 0,
  ) {}

  get inUse(): boolean {
    return this.users > 0
  }

  async acquire(): Promise<Lease<Resource>> {
    clearTimeout(this.lingering)
    this.users++
    try {
      const resource = await (this.opening ??= this.open())
      return { resource, release: () => this.release(resource) }
    } catch (error) {
      if (--this.users === 0) this.opening = undefined
      throw error
    }
  }

  private async release(resource: Resource): Promise<void> {
    if (--this.users > 0) return
    const close = () => {
      this.opening = undefined
      return this.close(resource)
    }
    if (this.lingerMs === 0) return close()
    // No caller is left to hear of a failure.
    this.lingering = setTimeout(() => void close().catch(() => undefined), this.lingerMs).unref()
  }
}
