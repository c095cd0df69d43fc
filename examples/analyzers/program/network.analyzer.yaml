command: [python3, network.py]
config:
  port: 22
  maxInstances: 2
