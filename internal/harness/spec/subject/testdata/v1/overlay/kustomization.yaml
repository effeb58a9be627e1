namespace: overlaid
configMapGenerator: [{name: settings, options: {disableNameSuffixHash: true}}]
