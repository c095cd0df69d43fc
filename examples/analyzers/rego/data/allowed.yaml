instance_types: [t3.micro, t3.nano]
