# The suite behind the figures of README.md. The cohorts themselves do not ship.

# What differs from a folder of that name, with log values and `label`, or `time` and `event`.
tasks:
  leukemia: {outcome: {column: mol.biol, positive: BCR/ABL, negative: NEG}}
  lymphoma: {outcome: {column: event_3y}}
  breast: {outcome: {column: event_5y}}
  lymphoma_survival: {folder: lymphoma}
  breast_survival: {folder: breast}
  neuroblastoma_counts: {scale: counts, outcome: {column: mycn_amplified}}
  riboflavin: {outcome: {type: continuous, column: y}}
  alon: {scale: linear}
  golub: {scale: linear}
  tb_india: {scale: counts}
  melanoma_liu_survival: {folder: melanoma_liu, outcome: &death {type: survival, column: event, time: time}}
  melanoma_hugo_survival: {folder: melanoma_hugo, outcome: *death}
  melanoma_riaz_survival: {folder: melanoma_riaz, outcome: *death}
  melanoma_vanallen_survival: {folder: melanoma_vanallen, outcome: *death}
  nakayama: {scale: linear, outcome: &subtypes {type: multiclass, column: class}}
  khan: {outcome: *subtypes}
  crc_tcga_cms: {scale: counts, outcome: *subtypes}
  brca_tcga_pam50: {outcome: *subtypes}
  leukemia_subtypes:
    folder: leukemia
    outcome: {type: multiclass, column: mol.biol, classes: [NEG, BCR/ABL, ALL1/AF4, E2A/PBX1]}

classes: [nakayama, khan, crc_tcga_cms, brca_tcga_pam50, leukemia_subtypes]

sets:
  Binary:
    [leukemia, breast, neuroblastoma_counts, asthma, gliomagrade_freije, imvigor210, prostate_yu,
     tb_london, tbrisk_gambia, vantveer,
     alon, er_sotiriou, gliomagrade_phillips, golub, lymphoma, tbrisk_southafrica]
  Those of them that were set aside during design:
    [alon, er_sotiriou, gliomagrade_phillips, golub, lymphoma, tbrisk_southafrica]
  Further binary:
    [er_maqc1, er_tcga, gliomagrade_petalidis, gliomagrade_sun, prostate_lapointe,
     prostate_tomlins, tb_berry, tb_india, tb_southafrica, tbrisk_ethiopia]
  Survival:
    [lymphoma_survival, breast_survival, breastchemo_hatzis1, breastchemo_hatzis2, glioma_freije,
     glioma_nutt, glioma_phillips, luad_beer, luad_bhattacharjee]
  Survival, unused in the design: [tcga_kirc, tcga_lihc, tcga_luad, twoarm_lenz]
  Response in melanoma: [melanoma_liu, melanoma_hugo, melanoma_riaz, melanoma_vanallen]
  Survival in melanoma:
    [melanoma_liu_survival, melanoma_hugo_survival, melanoma_riaz_survival,
     melanoma_vanallen_survival]
  Continuous: [riboflavin]

families:
  er: [er_maqc1, er_sotiriou, er_tcga]
  glioma: [glioma_freije, glioma_nutt, glioma_phillips]
  gliomagrade: [gliomagrade_freije, gliomagrade_petalidis, gliomagrade_phillips, gliomagrade_sun]
  breastchemo: [breastchemo_hatzis1, breastchemo_hatzis2]
  luad: [luad_beer, luad_bhattacharjee]
  tbrisk: [tbrisk_ethiopia, tbrisk_gambia, tbrisk_southafrica]
  prostate: [prostate_lapointe, prostate_tomlins, prostate_yu]
  tb: [tb_berry, tb_india, tb_southafrica]
