// cue export pets.cue > pets.json && statetape up pets pets.json
providers: random: source: "hashicorp/random"

resources: {
	"random_pet.family": length: 1
	for member in ["first", "second"] {
		"random_pet.member[\"\(member)\"]": {
			prefix: $ref:  "random_pet.family.id"
			keepers: name: member
		}
	}
}

outputs: family: $ref: "random_pet.family.id"
