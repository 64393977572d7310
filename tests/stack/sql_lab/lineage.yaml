version: 1
datasets:
  people: {namespace: "kafka://*", name: people}
  moves: {namespace: "kafka://*", name: moves}
  contacts: {namespace: "*", name: crm.contacts}
  countries: {namespace: "*", name: crm.countries}
jobs:
  clean: {inputs: [people], outputs: [contacts, moves]}
  count: {inputs: [contacts], outputs: [countries]}
private:
  people.email: {allowed_in: []}
