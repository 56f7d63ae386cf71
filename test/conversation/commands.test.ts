import { cli, shell } from '../support/cli.js'

test.concurrent(
  "continue, diff and show take the workspace's latest run, which lists its files and open tasks",
  async () => {
    const { id, waggle, json, model } = await cli([
      { calls: [{ name: 'TaskCreate', input: { subject: 'Write b', description: 'Later' } }] },
      shell('echo a > a.txt'),
      'Shall I also write b?',
      shell('echo b > b.txt'),
      'Wrote b.',
      'Nothing more.',
    ])
    const first = await waggle('run', '--no-plan', 'Write a', '--id', id)
    expect(first.stdout).toMatch(/1 file changed:\n +added +a\.txt\n +1 task left:\n +1\. Write b/)

    const second = await json('continue', 'yes')
    expect(second).toMatchObject({ code: 0, follows: id, response: 'Wrote b.', files: [{ path: 'b.txt' }] })
    expect(model.requests[3].body).toContain('Shall I also write b?')
    const [diff, shown, forgot] = await Promise.all([waggle('diff'), json('show'), waggle('continue', id)])
    expect(diff.stdout).toMatch(/^diff --git a\/b\.txt[^]*\+b\n$/)
    expect(shown.runId).toBe(second.runId)
    expect(forgot).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`waggle continue ${id} "your message"`),
    })

    const named = await waggle('continue', id, 'Anything else?', '--id', `${id}-3`)
    expect(named.stdout).toMatch(new RegExp(`Nothing more\\.[^]*${id}-3 complete[^]*No file changed`))
  },
)

test.concurrent.each(['continue Hello', 'diff', 'show'])('%s says so where there is no run', async (line) => {
  const { json } = await cli()
  expect(await json(...line.split(' '))).toMatchObject({
    code: 2,
    error: expect.stringContaining('There is no run in'),
  })
})

test.concurrent('continue adds to research, and the report has both answers', async () => {
  const { json, write, read } = await cli([], { WAGGLE_MODEL: undefined, WAGGLE_BASE_URL: undefined })
  await write(
    'pump.md',
    '# Costs\n\nInstallation costs 1,800 euros.\n\n# Noise\n\nThe pump is as loud as 52 decibels.\n',
  )
  await json('research', 'What does installation cost?', '--sources', 'pump.md', '--out', 'out', '--yes')
  expect(await json('continue', 'How loud is the pump?', '--yes')).toMatchObject({
    code: 0,
    kind: 'research',
  })
  expect(await read('out/output/report.md')).toMatch(/1,800 euros[^]*52 decibels/)
})
