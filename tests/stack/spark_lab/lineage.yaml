version: 1
exact: true
datasets:
  people: {namespace: file, name: "*/people.csv"}
  contacts: {namespace: file, name: "*/out/contacts"}
jobs:
  "contacts.*":
    state: COMPLETED
    inputs: [people]
    outputs: [contacts]
    columns:
      contacts.name: [people.name]
      contacts.contact: {from: [people.email], masked: true}
