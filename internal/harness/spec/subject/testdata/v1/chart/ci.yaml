{account: from-file, log: {level: info}}
