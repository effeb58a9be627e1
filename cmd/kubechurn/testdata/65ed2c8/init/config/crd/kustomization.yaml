resources: [bases/greeter.example.com_greetings.yaml]
