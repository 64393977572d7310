name: marts
profile: production
