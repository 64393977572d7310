name: marts
