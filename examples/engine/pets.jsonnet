// jsonnet pets.jsonnet > pets.json && statetape up pets pets.json
{
  providers: { random: { source: 'hashicorp/random' } },
  resources: {
    'random_pet.family': { length: 1 },
  } + {
    ['random_pet.member["%s"]' % name]: { prefix: { '$ref': 'random_pet.family.id' }, keepers: { name: name } }
    for name in ['first', 'second']
  },
  outputs: { family: { '$ref': 'random_pet.family.id' } },
}
