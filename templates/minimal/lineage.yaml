# The contract: what the job must report. After a change that you meant, run `lab snapshot --update`.
version: 1
exact: true

datasets:
  people: {namespace: file, name: "*/people.csv"}
  contacts: {namespace: "s3://warehouse", name: crm/contacts}

jobs:
  # Spark's listener names a job after the application, the kind of write and the table.
  "contacts.*":
    state: COMPLETED
    inputs: [people]
    outputs: [contacts]
    columns:
      contacts.name: [people.name]
      contacts.email_hash: {from: [people.email], masked: true}

# No other dataset may hold the email unmasked.
private:
  people.email: {allowed_in: []}
