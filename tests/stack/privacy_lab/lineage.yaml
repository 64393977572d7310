version: 1
datasets:
  customers: {namespace: "*", name: crm.customers}
  leads: {namespace: "*", name: crm.leads}
  staff: {namespace: "*", name: crm.staff}
  hashed: {namespace: "*", name: mart.hashed}
  merged: {namespace: "*", name: mart.merged}
  greeted: {namespace: "*", name: mart.greeted}
jobs:
  "contacts.*mart_hashed": {inputs: [customers], outputs: [hashed]}
private:
  customers.email: {allowed_in: []}
  leads.email: {allowed_in: []}
  staff.email: {allowed_in: []}
