const USERS = [
  { id: 1, name: 'Ada', admin: true },
  { id: 2, name: 'Ben', admin: false },
]

export const findUser = (id) => USERS.find((user) => user.id === id)
